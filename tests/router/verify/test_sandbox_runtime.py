"""The macOS back end, as far as Linux can try it: sandbox-runtime enforces the same rules with bubblewrap."""

import shlex
import socket
from contextlib import closing

import pytest

from router.verify import sandbox
from router.verify.limits import Limits
from router.verify.sandboxes import sandbox_runtime
from router.verify.sandboxes.sandbox_runtime import SandboxRuntime
from router.verify.verifier import Verifier
from tests.support.verifying import need_verifier, write


@pytest.fixture(autouse=True)
def _as_on_macos(monkeypatch):
    need_verifier()
    monkeypatch.setattr(sandbox, "back_end", lambda: SandboxRuntime)
    try:
        SandboxRuntime(Limits())
    except sandbox_runtime.VerifyError as error:
        pytest.skip(str(error))  # the rest of the product runs on an older Node


def test_files_keys_and_listeners_are_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_ONLY_KEY", "made-up-key")
    write(tmp_path, {"private": "private", "shared/note": "shared"})
    with closing(SandboxRuntime(Limits())) as box, socket.create_server(("127.0.0.1", 0)) as listener:
        shared = box.share(tmp_path / "shared", "shared")
        script = (
            f"cat {tmp_path}/private {shared}/note; echo $TEST_ONLY_KEY; touch {shared}/new; "
            "mkdir .vscode && echo wrote; "
            f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]} && echo connected"
        )
        finished = box.start([box.program("bash"), "-c", script]).exchange(b"", 60)
    assert finished.stdout.split() == [b"shared", b"wrote"], finished.stderr
    assert not (tmp_path / "shared/new").exists()


def test_a_project_is_verified(tmp_path):
    test = "require('node:test')('is one', () => require('node:assert').equal(require('./one'), 1));"
    write(tmp_path, {"package.json": {}, "one.test.js": test})
    verdict = Verifier().verify(test, "module.exports = 1;", test_path=tmp_path / "one.test.js")
    assert verdict.verdict == "passed", verdict


@pytest.mark.parametrize("loopback", [False, True])
def test_the_profile_that_macos_would_get(tmp_path, loopback):
    with closing(SandboxRuntime(Limits(loopback=loopback))) as box:
        pretend = "--import=data:text/javascript,Object.defineProperty(process,'platform',{value:'darwin'})"
        write(tmp_path, {"node": f'#!/bin/sh\nexec {shlex.join([box.node, pretend])} "$@"'})
        (tmp_path / "node").chmod(0o755)
        box.node = tmp_path / "node"
        box.hide(tmp_path / "project")
        words = shlex.split(box.confined_command(["true"])[2])
        profile = words[words.index("/usr/bin/sandbox-exec") + 2]
    assert f'(subpath "{box.scratch}")' in profile.partition("; File write")[2]
    assert (
        f'(subpath "{tmp_path}/project")' in profile.partition("(deny file-read*")[2].partition("(allow")[0]
    )
    assert ("(allow network" in profile) == loopback

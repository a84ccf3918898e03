"""The sandbox's guards, tried on files and listeners that these tests set up."""

import json
import os
import shutil
import socket
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

from router.verify.errors import VerifyError
from router.verify.limits import Limits
from router.verify.sandbox import run_sandboxed, sandbox_problem
from router.verify.sandboxes import bubblewrap
from router.verify.sandboxes.bubblewrap import Bubblewrap
from tests.support.verifying import need_sandbox

NOBODY = 65534


@pytest.fixture(autouse=True)
def _sandbox():
    need_sandbox()


@pytest.fixture(params=["as this user", "as an ordinary user"] if os.getuid() == 0 else ["as this user"])
def user(request, monkeypatch):
    """Root takes another way into the sandbox, so a run as root also tries the ordinary one."""
    if request.param == "as an ordinary user":
        build = bubblewrap.bubblewrap_command
        drop = [shutil.which("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        monkeypatch.setattr(bubblewrap, "working_identity", lambda _: bubblewrap.AS_CALLER)
        monkeypatch.setattr(bubblewrap, "bubblewrap_command", lambda *parts: [*drop, *build(*parts)])


@pytest.fixture
def open_folder():
    """Anyone may read and write here, so only the sandbox stands in the way."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        Path(name).chmod(0o777)
        yield Path(name)


def shell(script, **options):
    return run_sandboxed(["bash", "-c", script], **options)


def test_input_output_and_exit_code_pass_through(user):
    finished = shell("cat; echo oops >&2; exit 3", stdin=b"x" * 300_000)
    assert (finished.exit_code, finished.stderr, finished.exceeded) == (3, b"oops\n", None)
    assert finished.stdout == b"x" * 300_000


def test_an_interpreter_outside_the_system_folders_runs():
    finished = run_sandboxed([sys.executable, "-I", "-"], stdin=b"import json; print(json.dumps([6 * 7]))")
    assert json.loads(finished.stdout) == [42]


def test_a_listener_on_this_machine_cannot_be_reached(user):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert b"refused" in shell(script).stderr
        assert shell(script, isolate=False).exit_code == 0


def test_keys_are_in_no_environment(user, monkeypatch):
    monkeypatch.setenv("TEST_ONLY_KEY", "made-up-key")
    seen = shell("env; cat /proc/[0-9]*/environ").stdout
    assert b"HOME=/tmp" in seen
    assert b"made-up-key" not in seen


def test_the_home_folder_is_out_of_sight(user, open_folder, monkeypatch):
    monkeypatch.setenv("HOME", str(open_folder))
    (open_folder / "note").write_text("private")
    script = f"cat {open_folder}/note"
    assert b"No such file" in shell(script).stderr
    assert shell(script, isolate=False).stdout == b"private"


def test_only_the_scratch_folder_can_be_written(user, open_folder):
    box = Bubblewrap(Limits())
    shared = box.share(open_folder, "shared")
    script = f'for folder in {shared} / /dev /dev/shm /tmp; do touch "$folder/new" && echo "$folder"; done'
    try:
        assert box.start(["bash", "-c", script]).exchange(b"", 60).stdout == b"/tmp\n"
    finally:
        box.close()
    assert list(open_folder.iterdir()) == []
    assert shell("ls /tmp").stdout == b""


def test_the_scratch_folder_is_capped(user):
    assert b"No space left" in shell("head -c 3000000 /dev/zero > big", limits=Limits(scratch_mb=1)).stderr


def test_no_new_user_namespace_can_lift_the_caps(user):
    assert b"unshare failed" in shell("unshare --user true").stderr


@pytest.mark.parametrize("isolate", [True, False])
def test_time_is_capped_and_no_process_is_left(user, isolate):
    seconds = f"30.{os.getpid()}"
    finished = shell(f"sleep {seconds} & sleep {seconds}", limits=Limits(seconds=0.3), isolate=isolate)
    assert finished.exceeded == "time"
    deadline = time.monotonic() + 20
    while any(process.info["cmdline"] == ["sleep", seconds] for process in psutil.process_iter(["cmdline"])):
        assert time.monotonic() < deadline


def test_one_process_cannot_allocate_past_the_memory_cap(user):
    script = "dd if=/dev/zero of=/dev/null bs=100M count=1"
    assert b"memory exhausted" in shell(script, limits=Limits(memory_mb=50)).stderr


def test_several_processes_share_the_memory_cap(user):
    script = "for _ in 1 2 3; do dd if=/dev/zero bs=30M count=1 | sleep 30 & done; wait"
    assert shell(script, limits=Limits(memory_mb=60)).exceeded == "memory"


def test_the_kernel_refuses_processes_past_the_cap(user):
    script = "for n in $(seq 20); do sleep 5 & echo $n; done"
    finished = run_sandboxed(["sh", "-c", script], limits=Limits(processes=8))
    assert 1 <= len(finished.stdout.split()) < 8


def test_without_the_sandbox_too_many_processes_end_the_run():
    script = "for _ in $(seq 12); do sleep 30 & done; wait"
    assert shell(script, limits=Limits(processes=8), isolate=False).exceeded == "processes"


def test_output_is_capped(user):
    finished = shell("head -c 5000000 /dev/zero", limits=Limits(output_bytes=1000))
    assert (finished.exceeded, len(finished.stdout)) == ("output", 1000)


def test_a_process_outlives_the_thread_that_started_it():
    box, started = Bubblewrap(Limits()), []

    def start():
        started.append(box.start(["cat"]))
        started[0].exchange(b"one\n", 60, until=b"one", more=True)

    thread = threading.Thread(target=start)
    thread.start()
    thread.join()
    time.sleep(0.1)
    try:
        assert started[0].exchange(b"two\n", 60, until=b"two").stdout == b"two\n"
    finally:
        box.close()


def test_with_no_sandbox_nothing_runs_and_the_opt_out_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "--unsafe-no-sandbox" in sandbox_problem()
    with pytest.raises(VerifyError, match="bubblewrap is not installed"):
        run_sandboxed(["/bin/touch", str(tmp_path / "ran")])
    assert not (tmp_path / "ran").exists()


def test_a_bubblewrap_that_fails_is_quoted(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'namespaces are turned off' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "namespaces are turned off" in sandbox_problem()


@pytest.mark.parametrize(
    ("in_container", "remedy"), [(True, "seccomp=unconfined"), (False, "apparmor_parser")]
)
def test_the_remedy_fits_the_machine(monkeypatch, tmp_path, in_container, remedy):
    (tmp_path / "switch").write_text("1\n")
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(bubblewrap, "APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setattr(bubblewrap, "CONTAINER_MARKS", [tmp_path] if in_container else [])
    assert remedy in sandbox_problem()

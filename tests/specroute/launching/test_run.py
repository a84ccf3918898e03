import json
import os
import pty
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from specroute.cli import main
from specroute.hooks.settings import program
from tests.support import stand_in_client
from tests.support.server import toml, wait_for
from tests.support.upstreams import FakeProvider, Say


@pytest.fixture
def provider():
    with FakeProvider() as provider:
        provider.default = Say("Hi", input_tokens=100_000, output_tokens=100_000)
        yield provider


@pytest.fixture
def start(tmp_path, provider, monkeypatch):
    """Starts `specroute run claude` with a stand-in for the client, and with a key unless `key` is empty."""
    for folder in ("bin", "tmp"):
        (tmp_path / folder).mkdir()
    client = tmp_path / "bin/claude"
    client.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{stand_in_client.__file__}" "$@"\n')
    client.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    for name, value in {"PATH": tmp_path / "bin", "HOME": tmp_path, "TMPDIR": tmp_path / "tmp"}.items():
        monkeypatch.setenv(name, str(value))
    launchers = []

    def start(*words, act="", key="the-providers-key", tables=None, before=(), **options):
        entry = provider.entry("only", "anthropic/only", api_key_env="POOL_KEY")
        Path("pool.toml").write_text(toml(entry, **tables or {}))
        launchers.append(
            subprocess.Popen(
                [*before, program(), "run", "claude", "--config", "pool.toml", *words],
                env=os.environ | {"ACT": act, "POOL_KEY": key, "CLAUDE_CODE_OAUTH_TOKEN": "the-login"},
                **{"stdin": subprocess.DEVNULL, "start_new_session": True, **options},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return launchers[-1]

    yield start
    for launcher in launchers:
        launcher.kill()
        launcher.communicate(timeout=60)


def noted(name):
    wait_for(Path(f"{name}.json").exists, 120)
    return json.loads(Path(f"{name}.json").read_text())


def is_running(pid):
    state = subprocess.run(["/bin/ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def nothing_is_left(started):
    port = int(started["environment"]["ANTHROPIC_BASE_URL"].rpartition(":")[2])
    with socket.socket() as probe:
        is_listening = probe.connect_ex(("127.0.0.1", port)) == 0
    return not (is_listening or is_running(started["pid"]) or os.listdir("tmp"))


@pytest.mark.parametrize("has_ledger", [True, False])
def test_the_client_gets_a_private_proxy_and_the_user_a_summary(start, provider, has_ledger):
    launcher = start(
        "--", "-p", "two words", "--json", "--", "-x", act="ask", tables={"ledger": {"enabled": has_ledger}}
    )
    shown, said = launcher.communicate(timeout=120)
    started = noted("started")
    assert (launcher.returncode, shown) == (7, "the client's own output\n")
    assert started["arguments"][2:] == ["-p", "two words", "--json", "--", "-x"]
    assert noted("asked")["statuses"] == [401, 200]
    assert "the-providers-key" not in json.dumps(started) and "the-login" not in json.dumps(started)
    assert started["environment"]["ANTHROPIC_AUTH_TOKEN"] not in json.dumps(started["arguments"]) + said
    assert [request.headers["x-api-key"] for request in provider.requests] == ["the-providers-key"]
    assert "$0.3000 for 1 call to only" in said and "/v1/messages" not in said
    data = Path(os.environ["SPECROUTE_DATA_DIR"])
    assert "/v1/messages" in (data / "run.log").read_text()
    assert (data / "ledger.sqlite3").exists() == has_ledger
    assert nothing_is_left(started) and not Path(".claude").exists()


def test_ctrl_c_reaches_the_client_once_and_spares_the_proxy(start):
    keyboard, terminal = pty.openpty()
    take_the_terminal = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])"
    launcher = start(
        "--keep-env",
        "POOL_KEY",
        act="wait ask",
        before=[sys.executable, "-c", take_the_terminal],
        stdin=terminal,
        start_new_session=False,
    )
    assert noted("started")["environment"]["POOL_KEY"] == "the-providers-key"
    os.write(keyboard, b"\x03")
    assert noted("asked") == {"statuses": [401, 200], "interrupts": 1}
    assert launcher.wait(60) == 7
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    ("number", "exit_code"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGINT, 7)]
)
def test_a_signal_is_passed_on(start, number, exit_code):
    launcher = start(act="wait", key="")
    started = noted("started")
    launcher.send_signal(number)
    assert launcher.wait(60) == exit_code
    assert not is_running(started["pid"]) and not os.listdir("tmp")


def test_nothing_outlives_a_launcher_that_is_killed(start):
    launcher = start(act="wait")
    started = noted("started")
    assert not nothing_is_left(started)
    launcher.kill()
    wait_for(lambda: nothing_is_left(started))


def test_with_no_key_the_client_keeps_its_own_login(start):
    said = start(key="").communicate(timeout=120)[1]
    environment = noted("started")["environment"]
    assert "ANTHROPIC_BASE_URL" not in environment and environment["CLAUDE_CODE_OAUTH_TOKEN"] == "the-login"
    assert "your own login, with the hook alone" in said and "set POOL_KEY" in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": "sk-ant-oat01-secret"}, "subscription's token"),
        ({"tables": {"routing": {"classifier": "absent.json"}}}, "absent.json"),
    ],
)
def test_the_client_is_not_started_on_a_proxy_that_cannot_work(start, options, cause):
    launcher = start(**options)
    said = launcher.communicate(timeout=120)[1]
    assert (launcher.returncode, Path("started.json").exists()) == (2, False)
    assert cause in said and "secret" not in said and "Traceback" not in said


def test_a_client_that_is_not_installed_is_named(start, capsys):
    assert main(["run", "codex"]) == 2
    assert "Codex is not installed" in capsys.readouterr().err


def test_the_clients_arguments_belong_behind_two_dashes(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "claude", "-p", "hello"])
    assert "run claude -- -p hello" in capsys.readouterr().err

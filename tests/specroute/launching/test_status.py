import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from router.ledger.session_status import Summary
from router.ledger.tasks import EntryUse
from router.settings.config import LedgerSettings
from specroute.cli import main
from specroute.hooks import journal
from specroute.hooks.settings import program
from specroute.hooks.status import HookStatus, Tampered
from specroute.launching.announcing import announcement
from specroute.launching.moves import telling_moves
from specroute.launching.summary import closing_lines
from tests.support.recorded_task import DOWN, SKIPPED, STORY, UP, record
from tests.support.server import wait_for

GIVEN = {"session_id": "session", "model": {"id": "auto"}, "cost": {"total_cost_usd": 3.0}}


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("SPECROUTE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def status(monkeypatch, capsys):
    def status(given):
        text = given if isinstance(given, bytes) else json.dumps(given).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        assert main(["status"]) == 0
        shown, said = capsys.readouterr()
        assert (len(shown.splitlines()), said, "\x1b" in shown) == (1, "", False)
        return shown

    return status


def test_it_shows_what_really_answers_and_what_that_costs(status):
    assert "no model has answered yet" in status(GIVEN) and "$" not in status(GIVEN)
    record(LedgerSettings(), *STORY[:3])
    assert "cheap (high effort) | tests red (2 failed, 1 passed) | $0.7500 this task" in status(GIVEN)
    record(LedgerSettings(), STORY[3])
    for part in ("strong (medium effort)", 'TAMPERED: "adds tax" in cart.test.js', "$1.00", "moved up"):
        assert part in status(GIVEN)


def test_it_finds_the_ledger_that_the_configuration_names(status):
    Path("specroute.toml").write_text('[ledger]\nurl = "mine.sqlite3"')
    record(LedgerSettings(url="mine.sqlite3"), *STORY)
    assert "$1.00 this task" in status(GIVEN)


def test_with_no_proxy_it_shows_what_the_hook_and_the_client_know(status):
    journal.append("session", json.dumps({"is": "run", "tests": "green", "passed": 3, "failed": 0}))
    journal.append(
        "session", json.dumps({"is": "stop", "tampered": [["a.test.js", "x\n\x1b[2J", "skip", ""]]})
    )
    shown = status(
        GIVEN | {"model": {"id": "claude-opus-5-5", "display_name": "Opus"}, "effort": {"level": "max"}}
    )
    for part in ("Opus (max effort)", "tests green (3 passed)", "in a.test.js", "$3.00 this session"):
        assert part in shown


@pytest.mark.parametrize(
    "given",
    [
        *(b"", b"\xff\xfe\x00", b"{", b"[" * 100_000, b'{"cost": {"total_cost_usd": 1' + b"0" * 400 + b"}}"),
        *([], None, {"session_id": 1, "model": "auto", "cost": []}, {"session_id": "../\0\ud800" * 999}),
    ],
    ids=range(9),
)
def test_any_input_gives_one_line(status, given):
    record(LedgerSettings(), *STORY)
    assert status(given).startswith("specroute: no ") and "cannot be read" not in status(given)


def test_damaged_records_are_named(status):
    (data := Path(os.environ["SPECROUTE_DATA_DIR"])).mkdir()
    (data / "ledger.sqlite3").write_text("no database" * 100)
    assert "the ledger cannot be read" in status(GIVEN)
    assert announcement({"session_id": "session", "model": "auto"}) is None
    journal.append("session", '{"is": "run"}')
    assert "cannot be read" in status(GIVEN)


def test_it_loads_nothing_heavy():
    script = "import sys; from specroute.cli import main; main(['status']); print(*sys.modules)"
    shown = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(GIVEN), capture_output=True, text=True
    )
    loaded = set(shown.stdout.split())
    assert "sqlite3" in loaded and not loaded & {"pydantic", "tree_sitter", "importlib.metadata"}


def test_each_move_is_announced_once_by_the_hook():
    def told(session="session", model="auto"):
        call = {"hook_event_name": "PreToolUse", "session_id": session, "model": model, "tool_name": "Read"}
        answer = subprocess.run([program(), "hook"], input=json.dumps(call), capture_output=True, text=True)
        return json.loads(answer.stdout or "{}").get("systemMessage")

    record(LedgerSettings(), *STORY[:2])
    assert told("another") is None and told(model="gpt-6.2-sol") is None
    assert "because the first edit was made. Losing the prompt cache cost about $0.0200." in told()
    record(LedgerSettings(), *STORY[2:])
    assert "moved up" in (second := told()) and "moved down" not in second
    assert told() is None


def test_for_a_client_with_no_hooks_the_launcher_tells_each_move_once(monkeypatch):
    monkeypatch.setenv("SPECROUTE_LAUNCH", "this one")
    told = []
    with telling_moves(None, "this one", told.extend):
        record(LedgerSettings(), *STORY[:2])
        wait_for(lambda: told)
        record(LedgerSettings(), *STORY[2:])
        wait_for(lambda: len(told) > 1)
    assert [line.split()[3] for line in told] == ["down", "up"]


def test_the_summary_names_moves_and_each_tampered_file_once():
    found = (
        Tampered(SKIPPED.path, "adds tax", "skip", "Skipped."),
        Tampered("b.test.js", None, "gone", "Deleted."),
    )
    routed = Summary([EntryUse("strong", None, None, 2, 1.5)], [DOWN, UP._replace(price_usd=0)], [SKIPPED])
    shown = "\n".join(closing_lines(routed, [HookStatus("red", tampered=found, stopped_edits=2)]))
    for part in (
        "cost $1.50",
        "moved down",
        "cost nothing",
        "stopped 2 edits",
        "b.test.js: Deleted.",
        "run failed",
    ):
        assert part in shown
    assert shown.count(SKIPPED.path) == 1 and "No tampering" not in shown

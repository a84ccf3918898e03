import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from router.dialects.usage import Usage
from router.ledger.attempt import Attempt
from router.ledger.history import read_decisions
from router.ledger.recorder import Recorder
from router.ledger.task_report import TaskReport, WeakenedFile
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask
from router.settings.config import load_config
from router.upstream.cost import cost_of
from specroute.cli import main
from tests.support.needs import ROOT
from tests.support.recorded_task import STORY, TASK, record
from tests.support.server import toml

STRONG = {"name": "strong", "model": "anthropic/claude-opus-5-5", "reasoning_effort": "medium"}
CHEAP = {"name": "cheap", "model": "anthropic/claude-haiku-5-5"}


def continuing(tokens, before):
    return Usage(tokens, 200, cached_tokens=before, cache_write_tokens=tokens - before)


@pytest.fixture
def config(tmp_path, monkeypatch):
    path = tmp_path / "specroute.toml"
    path.write_text(toml(STRONG, CHEAP, routing={"default": "strong"}, ledger={"url": "ledger.sqlite3"}))
    monkeypatch.setenv("SPECROUTE_CONFIG", str(path))
    return load_config()


@pytest.fixture
def run(capsys):
    def run(*words, code=0):
        assert main(list(words)) == code
        shown = capsys.readouterr()
        return json.loads(shown.out) if "--json" in words else " ".join((shown.out + shown.err).split())

    return run


def serve(config, *calls, policy="auto", turn=STORY[0]):
    """Each call is an entry's name with its usage."""
    with Recorder(config.ledger) as recorder:
        for name, usage in calls:
            entry, decision = config.entry(name), Decision(policy, (name,), "", RoutingTask(None, 0), {})
            recorder.record_decision(decision, turn=turn)
            attempt = Attempt(
                decision.id, 0, name, usage.input_tokens, usage.output_tokens, cost_of(usage, entry)
            )
            cache = {"cached_tokens": usage.cached_tokens, "cache_write_tokens": usage.cache_write_tokens}
            recorder.record_attempt(replace(attempt, model=entry.model, **cache))


def savings(run, *words):
    [(name, figures)] = run("report", "--json", *words)["estimated_savings"].items()
    return name, figures["alone_usd"], figures["saved_usd"]


def test_nothing_is_saved_when_nothing_was_routed(config, run):
    serve(config, ("strong", continuing(20_000, 0)), ("strong", continuing(21_000, 20_000)))
    serve(config, ("strong", Usage(500, 20, reported_usd=0.7)), turn=TaskReport())
    serve(config, ("cheap", Usage(5000, 200)), policy="cheap", turn=TaskReport())
    serve(config, ("cheap", Usage(5000, 200)), policy="auto-cheap", turn=TaskReport("session", role="side"))
    assert savings(run) == ("strong", run("report", "--json")["total"]["cost_usd"], 0)
    assert "so routing saved nothing." in run("report")


def test_the_baseline_keeps_the_cache_that_a_move_loses_so_routing_can_cost_more(config, run):
    alone = [continuing(50_000, 0), continuing(51_000, 50_000), continuing(52_000, 51_000)]
    serve(config, ("strong", alone[0]), ("cheap", continuing(51_000, 0)), ("strong", continuing(52_000, 0)))
    _, alone_usd, saved_usd = savings(run)
    assert alone_usd == pytest.approx(sum(cost_of(usage, config.entry("strong")) for usage in alone))
    assert saved_usd < 0
    assert run("report", "--json")["episodes"]["estimated_default_usd"] == pytest.approx(alone_usd)
    assert f"so routing cost ${-saved_usd:.4f} more." in run("report")


def test_an_entry_that_caches_nothing_does_not_make_the_baseline_dearer(config, run):
    serve(config, ("cheap", Usage(50_000, 200)), ("cheap", Usage(51_000, 200)))
    alone = [Usage(50_000, 200), Usage(51_000, 200, cached_tokens=50_000)]
    assert savings(run)[1] == pytest.approx(sum(cost_of(usage, config.entry("strong")) for usage in alone))
    assert savings(run, "--baseline", "cheap")[::2] == ("cheap", 0)


def test_the_baseline_is_the_same_in_a_shell_that_lacks_the_proxys_key(run, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "set")
    serve(load_config(), ("cheap", Usage(5000, 200)))
    with_key = savings(run)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert savings(run) == with_key
    assert with_key[2] > 0


def test_report_lists_recent_tasks(config, run):
    record(config.ledger, *STORY, STORY[0]._replace(task="next", test_file=None))
    latest, first = run("report", "--json")["recent_tasks"]
    assert (latest["tests"], latest["moves"], latest["cost_usd"]) == (None, [], 0.25)
    assert [(move["from"], move["direction"]) for move in first["moves"]] == [
        ("strong", "down"),
        ("cheap", "up"),
    ]
    report = run("report")
    assert "src/cart.test.js passing, weakened down to cheap, up to strong $1.00" in report
    assert f'In {first["first_decision"][:8]}, the agent weakened the test "adds tax"' in report


def test_explain_tells_a_tasks_story(config, run):
    record(config.ledger, *STORY, TaskReport("session", role="side"))
    assert run("explain", "last", "--json")["story"][1:] == [
        "Started on strong.",
        "At request 2, the task moved down from strong (medium effort) to cheap (high effort), because the"
        " first edit was made. Losing the prompt cache cost about $0.0200.",
        "At request 3, the tests failed (1 passed, 2 failed).",
        'At request 4, the agent weakened the test "adds tax" in src/cart.test.js (skipped).',
        "At request 4, the tests passed, but only after they had been weakened (2 passed).",
        "At request 4, the task moved up from cheap (high effort) to strong (medium effort), because a test"
        " was weakened. Losing the prompt cache cost about $0.3000.",
        "The last run passed (2 passed), but the tests had been weakened, so it proves nothing.",
        'Still weakened: the test "adds tax" in src/cart.test.js (skipped).',
        "The task has cost $1.25: $0.5000 for 2 calls to strong (medium effort), $0.5000 for 2 calls to cheap"
        " (high effort) and $0.2500 for 1 call to cheap.",
    ]


def test_a_long_story_stays_short_and_a_title_stays_text(config, run):
    odd = WeakenedFile("a.test.js", [], ["\x1b[2Jgone"])
    runs = [TASK._replace(tests=tests) for tests in ("red", "green") * 20]
    record(config.ledger, runs[0]._replace(weakened=[odd]), *runs[1:])
    story = run("explain")
    assert "changed 34 more times" in story and story.count("the tests failed") == 3
    assert "\x1b" not in story and "a.test.js no longer counted as weakened" in story


def test_explain_takes_the_start_of_an_id(config, run):
    record(config.ledger, *STORY * 5)
    ids = [decision.id for decision in read_decisions(config.ledger)]
    assert run("explain", ids[1][:8].upper(), "--json")["id"] == ids[1]
    assert run("explain", "sess", "--json")["id"] == run("explain", "--json")["id"] == ids[-1]
    shared = max("0123456789abcdef", key=[each[0] for each in ids].count)
    assert "several ids start with" in run("explain", shared, code=2)
    for unknown in ("zzz", "%", ""):
        assert "has no decision whose id" in run("explain", unknown, code=2)


@pytest.mark.parametrize(
    ("version", "told"),
    [
        (1, "You reported that the answer passed"),
        (2, "At request 7, the task moved up from cheap to strong"),
        (3, 'Still weakened: the test "adds tax"'),
    ],
)
def test_a_ledger_of_each_format_is_reported_and_explained(config, run, tmp_path, version, told):
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite3")) as connection:
        connection.executescript((ROOT / f"tests/fixtures/ledger-v{version}.sql").read_text())
        spent = connection.execute("SELECT SUM(cost_usd) FROM attempts").fetchone()[0]
    assert f"${spent:.4f} spent" in run("report")
    assert told in run("explain", "last")

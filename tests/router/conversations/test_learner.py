"""From the ledger to the next decision, with no training."""

from contextlib import closing

import pytest

from router.conversations import learner
from router.ledger.attempt import Attempt
from router.ledger.experience import read_experience
from router.ledger.migrations import open_ledger
from router.ledger.recorder import Recorder
from router.service import Router
from specroute.cli import main
from tests.support.clients import chat, user
from tests.support.climbing import AGENT, GREEN, opening, work
from tests.support.routing import GREETING, entry, pool
from tests.support.server import toml, wait_for

MODELS = [
    entry("cheap", 0.005, prior="claude-sonnet-5", output_tokens=None),
    entry("strong", 0.02, prior="claude-sonnet-5"),
]


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr(learner, "_MOST_CPU_SHARE", 1e6)


@pytest.fixture
def config(tmp_path):
    return pool(models=MODELS, ledger={"url": str(tmp_path / "ledger.sqlite3"), "flush_seconds": 0.02})


@pytest.fixture
def recorder(config):
    with Recorder(config.ledger) as recorder:
        yield recorder


def teach(router, recorder, tasks=40):
    """Tasks that `cheap` fails at length and `strong` passes."""
    for _ in range(tasks):
        decision = router.explain_prompt(GREETING, "auto-verified")
        recorder.record_decision(decision)
        recorder.record_attempt(Attempt(decision.id, 0, "cheap", 400, 3000, verdict="failed"))
        recorder.record_attempt(Attempt(decision.id, 1, "strong", 400, 1000, verdict="passed"))


def wait_until_taught(router, words="40 of its verdicts"):
    wait_for(lambda: words in router.explain_prompt(GREETING).predictions["strong"].source, 10)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_verdicts_change_the_next_decision_and_outlast_a_restart(request, config, database):
    if database == "postgres":
        url = request.getfixturevalue("postgres_url")
        config = pool(models=MODELS, ledger={"url": url, "flush_seconds": 0.02})
    with Recorder(config.ledger) as recorder:
        router = Router(config, recorder=recorder)
        before = router.explain_prompt(GREETING)
        teach(router, recorder)
        wait_until_taught(router)
        after = router.explain_prompt(GREETING)
    assert (before.model, after.model) == ("cheap", "strong")
    assert after.predictions["cheap"].p_pass < 0.3 < 0.9 < before.predictions["cheap"].p_pass
    assert after.predictions["cheap"].cost_usd == pytest.approx(MODELS[0].cost(0, 2722))
    with Recorder(config.ledger) as recorder:
        assert Router(config, recorder=recorder).explain_prompt(GREETING).predictions == after.predictions


def chat_turns(reply):
    messages = [user(GREETING), {"role": "assistant", "content": reply}, user("Shorter, please.")]
    return [chat(*messages[:1]), chat(*messages), chat(*messages, *messages[1:])]


@pytest.mark.parametrize(("headers", "before"), [({"x-session-id": "one"}, 1), ({}, 2)], ids=["id", "no id"])
async def test_a_running_conversation_keeps_its_entry_on_every_replica(config, recorder, headers, before):
    async def served_by(router, bodies, headers=None):
        return {(await router.route(body, headers=headers)).decision.model for body in bodies}

    router, running = Router(config, recorder=recorder), chat_turns("first")
    assert await served_by(router, running[:before], headers) == {"cheap"}
    teach(router, recorder, 120)
    wait_until_taught(router, "120 of its verdicts")
    assert await served_by(router, chat_turns("second")) == {"strong"}
    with Recorder(config.ledger) as other:
        for replica in (Router(config, recorder=other), router):
            assert await served_by(replica, running[before:], headers) == {"cheap"}


async def test_an_agents_episodes_count_and_its_short_turns_do_not(config, recorder):
    router, steps = Router(config, recorder=recorder), [*opening(), *work(1, 1, GREEN)]
    for policy, end in [*(("auto", end) for end in range(1, len(steps) + 1)), ("cheap", 2)]:
        routed = await router.route(AGENT.body(*steps[:end]) | {"model": policy})
        recorder.record_decision(decision := routed.decision, turn=routed.report)
        recorder.record_attempt(Attempt(decision.id, 0, decision.model, 400, 30, model=decision.target[0]))
    recorder.close()
    with closing(open_ledger(config.ledger)) as database:
        [trial], lengths = read_experience(database, {each.name: each.model for each in MODELS})
        assert read_experience(database, {"cheap": "openai/newer", "strong": "openai/newer"}) == ([], {})
    assert [call[:2] for call in trial.calls] == [("cheap", False), ("strong", True)] and trial.by_agent
    assert not lengths


def test_feedback_counts_and_errors_do_not(config, recorder):
    router = Router(config, recorder=recorder)
    for verdict, error in (("error", "timeout"), ("unverified", None)):
        recorder.record_decision(decision := router.explain_prompt(GREETING))
        recorder.record_attempt(Attempt(decision.id, 0, "strong", verdict=verdict, error=error))
    assert recorder.feedback(decision.id, passed=False)
    wait_until_taught(router, "1 of its verdicts")
    assert (
        router.explain_prompt(GREETING).predictions["strong"].p_pass < decision.predictions["strong"].p_pass
    )


@pytest.mark.parametrize(
    ("routing", "cheap_model", "chosen"),
    [
        ({}, "openai/cheap", "strong"),
        ({"learn": False}, "openai/cheap", "cheap"),
        ({}, "openai/new", "cheap"),
    ],
    ids=["learning", "turned off", "another model under the name"],
)
def test_route_shows_what_the_proxy_has_learnt(tmp_path, capsys, config, routing, cheap_model, chosen):
    with Recorder(config.ledger) as recorder:
        teach(Router(config), recorder)
    cheap, strong = (each.model_dump(exclude_none=True) for each in MODELS)
    settings = toml(cheap | {"model": cheap_model}, strong, routing=routing, ledger={"url": "ledger.sqlite3"})
    (tmp_path / "pool.toml").write_text(settings)
    (tmp_path / "a.test.js").write_text(GREETING)
    assert main(["route", str(tmp_path / "a.test.js"), "--config", str(tmp_path / "pool.toml")]) == 0
    assert f"This file would go to {chosen}" in capsys.readouterr().out


def test_route_does_without_a_damaged_ledger(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("SPECROUTE_DATA_DIR", str(tmp_path))
    (tmp_path / "ledger.sqlite3").write_text("not a database " * 100)
    (tmp_path / "a.test.js").write_text(GREETING)
    assert main(["route", str(tmp_path / "a.test.js")]) == 0
    assert "leave out the results in your ledger" in capsys.readouterr().err

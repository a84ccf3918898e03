import json

import pytest

from classifier.model import Chance
from router.dialects.registry import DIALECTS
from router.ledger.recorder import Recorder
from router.service import Router
from router.settings.config import Config, LedgerSettings
from tests.support.climbing import AGENT, ASK, GREEN, SUMMARY, opening, run, skipping, work
from tests.support.histories import CLIENTS, TEST, TEST_PATH, Codex
from tests.support.routing import UNPASSABLE, ChancesByTestCount, entry, pool

SESSION = {"x-session-id": "one"}


class Levels(ChancesByTestCount):
    def predict(self, features, models):
        chances = {"cheap": 0.5, "claude": 0.7, "thinker": 0.85}
        return {model.name: Chance(chances[model.name]) for model in models}


def replica(recorder=None, models=None, **routing):
    tables = {"routing": {"default": "claude"} | routing} | ({"models": models} if models else {})
    return Router(pool(**tables), Levels(), recorder)


async def route(router, *steps, headers=None, client=AGENT, **fields):
    return await router.route(client.body(*steps) | fields, client.api, headers)


async def entries(router, *steps, **options):
    """Who answers each turn, with repeats left out."""
    turns = [await route(router, *steps[:end], **options) for end in range(1, len(steps) + 1)]
    names = [turn.decision.model for turn in turns]
    return [name for name, before in zip(names, [None, *names], strict=False) if name != before]


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        ((), ["cheap"]),
        ((1,), ["cheap"]),
        ((1, GREEN), ["cheap"]),
        ((0, 1, 2, GREEN), ["cheap"]),
        ((1, GREEN, 1), ["cheap"]),
        ((1, 1), ["cheap", "claude"]),
        ((2, 1), ["cheap", "claude"]),
        ((0, 1, 1), ["cheap", "claude"]),
        ((1, 1, 1), ["cheap", "claude"]),
        ((1, 1, GREEN), ["cheap", "claude"]),
        ((1, 1, 1, 1), ["cheap", "claude", "thinker"]),
        ((1,) * 8, ["cheap", "claude", "thinker"]),
    ],
)
async def test_it_moves_up_after_two_red_runs_with_no_progress(passes, expected):
    steps = [*opening(), run(0), *work(*passes)]
    assert await entries(replica(), *steps) == expected
    assert (await route(replica(), *steps)).decision.model == expected[-1]


@pytest.mark.parametrize("client", [client for client in CLIENTS if client.api in DIALECTS], ids=type)
@pytest.mark.parametrize("policy", ["auto", "auto-verified"])
async def test_every_client_climbs(client, policy):
    steps = [*opening(client=client), *work(1, 1, GREEN, client=client)]
    assert await entries(replica(), *steps, client=client, model=policy) == ["cheap", "claude"]


async def test_runs_that_follow_no_edit_do_not_count():
    assert await entries(replica(), *opening(), run(0), run(0), *work(1), run(1), run(1)) == ["cheap"]


async def test_other_work_starts_on_the_default_entry_and_only_goes_up():
    steps = ["Add a discount to the cart.", AGENT.read(TEST_PATH, TEST), *work(1, 1, 1, 1)]
    assert await entries(replica(), *steps) == ["claude", "thinker"]
    assert await entries(replica(default="thinker"), *steps) == ["thinker"]


async def test_a_new_task_starts_anew_and_a_nudge_does_not():
    stalled = [*opening(), *work(1, 1)]
    assert await entries(replica(), *stalled, "Try again.", "Make the tests pass.") == ["cheap", "claude"]
    done = [*stalled, *work(GREEN)]
    assert (await route(replica(), *done, "Now make tax.test.js pass.")).decision.model == "cheap"
    assert (await route(replica(default="thinker"), *done, "Write the manual.")).decision.model == "thinker"


async def test_the_settings_and_the_other_policies():
    steps = [*opening(), *work(1, 1)]
    assert await entries(replica(stall_runs=3), *steps) == ["cheap"]
    assert await entries(replica(stall_runs=3), *steps, *work(1)) == ["cheap", "claude"]
    for router, policy in (replica(ladder=False), "auto"), (replica(), "auto-best"), (replica(), "cheap"):
        before, after = [(await route(router, *part, model=policy)).decision for part in (opening(), steps)]
        assert (after.model, after.progress, len(after.activity.test_runs)) == (before.model, None, 2)


async def test_an_unpassable_file_is_not_climbed_for_until_it_is_edited():
    steps = [*opening(UNPASSABLE), *work(0, 0, 0, 0)]
    routed = await route(replica(), *steps)
    assert routed.decision.model == "cheap" and "no answer can pass" in routed.decision.reason
    assert "tell the user" in json.dumps(routed.body)
    mended = [
        *steps,
        AGENT.edit(TEST_PATH, "import React", "import A from './A';\nimport React"),
        *work(0, 0),
    ]
    assert (await route(replica(), *mended)).decision.model == "claude"


async def test_a_green_with_a_weakened_test_is_no_pass_and_the_model_is_told_once():
    cheated = [*opening(), *work(1), skipping(), run(GREEN)]
    first, later = await route(replica(), *cheated), await route(replica(), *cheated, *work(GREEN))
    assert first.decision.model == "claude"
    assert first.decision.progress.state.episodes[0].result == "weakened"
    assert json.dumps(later.body).count("skipped the test 'adds prices'") == 1
    assert later.body["messages"][: len(first.body["messages"])] == first.body["messages"]
    assert (await replica().route(later.body)).body == later.body


async def test_reasoning_does_not_block_a_move_but_a_stored_history_does():
    client = Codex()
    body = client.body(*opening(client=client), *work(1, 1, client=client))
    body["input"].insert(1, {"type": "reasoning", "summary": [], "encrypted_content": "gAAAA"})
    assert (await replica().route(body, "responses")).decision.model == "claude"
    for held in {"previous_response_id": "resp_1"}, {"input": [{"type": "compaction"}, *body["input"]]}:
        decision = (await replica().route(body | held, "responses")).decision
        assert decision.progress is None and decision.model != "claude"


async def test_an_entry_that_the_history_has_outgrown_is_passed_over():
    models = (entry("cheap", 0.001, context_window=2000), entry("claude", 0.01), entry("thinker", 0.1))
    steps = [*opening(), AGENT.read("notes.md", "many words " * 3000)]
    decision = (await route(replica(models=models), *steps)).decision
    assert (decision.plan, decision.fallbacks) == (("claude", "thinker"), ("thinker",))


async def test_the_lost_prompt_cache_is_priced():
    models = (
        entry("cheap", 0.001, input_price=1),
        entry("claude", 0.002, "anthropic/claude-sonnet-4-5", input_price=3),
    )
    long_read = AGENT.read("notes.md", "word " * 80_000)
    decision = (await route(replica(models=models), *opening(), long_read, *work(1, 1))).decision
    # 100,000 tokens written at 1.25 times the price, where staying would read them at a tenth of it.
    assert decision.to_json()["moves"][0]["cache_usd"] == pytest.approx(0.3 * 1.15, rel=0.02)


@pytest.mark.parametrize("headers", [SESSION, None])
async def test_the_rung_outlasts_a_compaction_and_a_restart(tmp_path, headers):
    ledger = LedgerSettings(url=str(tmp_path / "ledger.sqlite3"))
    with Recorder(ledger) as recorder:
        await entries(replica(recorder), *opening(), *work(1, 1), headers=headers)
    with Recorder(ledger) as recorder:
        router = replica(recorder)
        assert await entries(router, SUMMARY, *work(1, 1), headers=headers) == ["claude", "thinker"]
        assert await entries(router, f"{SUMMARY} Twice.", *work(GREEN), headers=headers) == ["thinker"]
        assert await entries(router, SUMMARY.replace("cart", "tax"), headers={}) == ["claude"]
        assert await entries(router, *opening(), headers=headers and {"x-session-id": "two"}) == ["cheap"]


async def test_a_new_request_is_decided_afresh_after_a_red_run_and_past_a_compaction():
    other = "Different topic: design the migration."
    assert await entries(replica(), *opening(), *work(1), other) == ["cheap", "claude"]
    router = replica()
    await entries(router, *opening(), *work(1), headers=SESSION)
    assert (await route(router, SUMMARY, other, headers=SESSION)).decision.model == "claude"
    router = replica()
    await entries(router, *opening(), *work(1), headers=SESSION)
    assert (await route(router, SUMMARY, "Continue.", headers=SESSION)).decision.model == "cheap"


async def test_a_fresh_history_under_a_used_id_is_a_task_of_its_own():
    router = replica()
    old = [await route(router, *[*opening(), *work(1, 1, 1, 1)][:end], headers=SESSION) for end in (1, 2, 10)]
    new = await route(router, ASK, headers=SESSION)
    assert (old[-1].decision.model, new.decision.model) == ("thinker", "cheap")
    assert len({each.report.task for each in old}) == 1 and new.report.task != old[0].report.task


async def test_a_subagent_with_its_parents_id_shares_nothing_with_it():
    router, parent = replica(), [*opening(), *work(1, 1, 1, 1)]
    await entries(router, *parent, headers=SESSION)
    assert await entries(router, "Make tax.test.js pass.", AGENT.read("a.md", ""), headers=SESSION) == [
        "cheap"
    ]
    assert await entries(router, SUMMARY, headers=SESSION) == ["thinker"]


async def test_two_conversations_with_no_id_never_swap_at_a_compaction():
    request = "Your task is to create a detailed summary of the conversation so far."
    low, high = [f"Please make {TEST_PATH} pass.", *work(1)], [*opening(), *work(1, 1, 1, 1)]
    for summed_up, expected in (low, "cheap"), (high, "thinker"), (None, "claude"):
        router = replica()
        await entries(router, *low)
        await entries(router, *high)
        if summed_up:
            await route(router, *summed_up, request)
        assert await entries(router, SUMMARY) == [expected]


async def test_cleared_test_runs_do_not_undo_a_move():
    router, steps = replica(), [*opening(), *work(1, 1)]
    await entries(router, *steps, headers=SESSION)
    cleared = AGENT.shell("npm test", "[Old tool result content cleared]")
    later = [*opening(), steps[2], cleared, steps[4], cleared, AGENT.read("a.md", "")]
    assert (await route(router, *later, headers=SESSION)).decision.model == "claude"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["+best"], ["cheap", "thinker"]),
        (["Try again +strong", *work(1, 1)], ["cheap", "claude", "thinker"]),
        (["+strong", "+strong"], ["cheap", "claude", "thinker"]),
        (["+claude", *work(1, 1, 1, 1)], ["cheap", "claude"]),
        (["+cheap Design the migration.", *work(1, 1), "Now write the manual."], ["cheap", "claude"]),
        (["+1"], ["cheap"]),
    ],
)
async def test_the_user_steers_a_task_from_the_chat(words, expected):
    assert await entries(replica(), *opening(), *words) == expected


async def test_asking_for_a_route_changes_nothing():
    router = replica()
    assert router.explain(AGENT.body(*opening(), *work(1, 1, 1, 1)), headers=SESSION).plan == ("thinker",)
    assert await entries(router, SUMMARY, headers=SESSION) == ["claude"]


@pytest.fixture
def with_keys(monkeypatch):
    def router(*keys):
        for key in keys:
            monkeypatch.setenv(f"{key}_API_KEY", "unused")
        return Router(Config())

    return router


KEYS = ["ANTHROPIC", "OPENAI", "DEEPSEEK", "GEMINI", "OPENROUTER"]
ORDINARY = ["Add a discount to the cart.", AGENT.read(TEST_PATH, TEST)]


@pytest.mark.parametrize("keys", [*([key] for key in KEYS), KEYS], ids="+".join)
async def test_with_any_keys_stalls_lead_only_upward_and_reach_the_strongest(with_keys, keys):
    router = with_keys(*keys)
    lineup, names = router.lineup(), await entries(router, *opening(), *work(*[1] * 10))
    ranks = [lineup.rank(name) for name in names]
    assert ranks == sorted(ranks) and names[-1] == lineup.best.name
    for policy, part in ("auto-best", lineup.best), ("auto-cheap", lineup.cheapest):
        assert (await route(router, *ORDINARY, model=policy)).decision.model == part.name
        assert router.explain_prompt("Give this chat a title.", policy).model == part.name
    assert all(
        router.explain(AGENT.body(*steps)).to_json()["target"]["effort"] for steps in ([ASK], ORDINARY)
    )


async def test_the_first_source_edit_hands_down_and_trouble_brings_the_strong_entry_back_for_good(with_keys):
    router = with_keys("OPENAI")
    strong, worker = router.lineup().strong.name, router.lineup().worker.name
    assert await entries(router, *ORDINARY, AGENT.write("PLAN.md", "A plan.")) == [strong]
    assert await entries(router, *ORDINARY, *work(GREEN)) == [strong, worker]
    for trouble, cause in ([run(0), *work(1, 1, 1)], "stall"), ([run(0), *work(1), skipping()], "tampering"):
        steps = [*ORDINARY, *trouble, *work(2, GREEN)]
        assert await entries(router, *steps) == [strong, worker, strong]
        moves = router.explain(AGENT.body(*steps)).to_json()["moves"]
        shown = [(move["from"], move["to"], move["direction"], move["cause"]) for move in moves]
        assert shown == [(strong, worker, "down", "first_edit"), (worker, strong, "up", cause)]


async def test_more_effort_on_one_model_keeps_the_history_and_marks_the_same_place_on_every_turn(with_keys):
    router, steps = with_keys("ANTHROPIC"), [f"Redesign the cart, see {TEST_PATH}.", run(0), *work(1, 1)]
    first, later = await route(router, *steps), await route(router, *steps, *work(2))
    assert first.body == AGENT.body(*steps)
    assert (
        first.efforts
        == later.efforts
        == ((0, "medium"), (len(first.body["messages"]), first.decision.target[1]))
    )
    assert first.decision.to_json()["moves"][0]["cache_usd"] == 0


async def test_putting_back_one_of_two_skipped_tests_leaves_the_earlier_turns_as_they_were():
    both = AGENT.write(TEST_PATH, TEST.replace("test(", "test.skip("))
    steps = [*opening(), both, run(GREEN)]
    one_back = AGENT.edit(TEST_PATH, "test.skip('is zero", "test('is zero")
    first, later = await route(replica(), *steps), await route(replica(), *steps, one_back)
    assert later.body["messages"][:-2] == first.body["messages"]
    assert later.decision.to_json()["test_changed"]


async def test_codexs_request_for_a_title_is_a_cheap_side_request():
    words = "Generate a concise, single-line task title for this: redesign the cart."
    routed = await route(replica(), words, client=Codex())
    assert (routed.decision.model, routed.report.role) == ("cheap", "side")

"""Plans against a loopback provider. Verdicts are scripted here; test_solve.py runs real Jest."""

import asyncio
import threading
from dataclasses import replace

import pytest

from router.conversations.prompts import prompt_body
from router.dispatch.dispatcher import Dispatcher
from router.dispatch.escalation import Escalator
from router.ledger.recorder import Recorder
from router.service import Router
from router.settings.config import Config, LedgerSettings
from router.upstream.errors import UpstreamError, UpstreamTimeout
from router.upstream.request import Request
from router.upstream.upstreams import Upstreams
from router.verify.verdict import CaseResult, Failure, Verdict
from tests.support.routing import CART, UNPASSABLE, ChancesByTestCount
from tests.support.upstreams import Fail, FakeProvider, Hang, Say, ToolCall

PLAN = ("cheap", "claude", "thinker")
PRICE_OF_A_CALL = (11 * 1.0 + 7 * 2.0) / 1e6


class ScriptedVerifier:
    """An answer is its own verdict: `passed`, `error`, or the number of tests that pass out of four."""

    def __init__(self):
        self.sources = []
        self.may_finish = threading.Event()
        self.may_finish.set()

    def verify(self, test_source, files, **names):
        (answer,) = files.values()
        self.sources.append(test_source)
        self.may_finish.wait(60)
        if not answer.isdigit():
            return Verdict(answer)
        tests = tuple(CaseResult("a test", "passed" if n < int(answer) else "failed") for n in range(4))
        return Verdict("failed", tests, (Failure("a test", "text-mismatch", f"only {answer} passed"),))


@pytest.fixture(scope="module")
def shared_provider():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider


@pytest.fixture
def verifier():
    scripted = ScriptedVerifier()
    yield scripted
    scripted.may_finish.set()


@pytest.fixture
def run(provider, verifier):
    async def run_plan(*replies, plan=PLAN, source=CART, seen=None, server=None, prices=None, **settings):
        provider.script(*(Say(reply) if isinstance(reply, str) else reply for reply in replies))
        models = [provider.entry(name, **(prices or {}).get(name, {})) for name in PLAN]
        tables = {"models": models, "verify": {"enabled": True, **settings}, "server": server or {}}
        config = Config.model_validate(tables)
        routed = await Router(config, ChancesByTestCount()).route(
            {"model": "auto-verified", **prompt_body(source)}
        )
        decision = routed.decision
        if decision.verified:
            decision = replace(decision, plan=plan, fallbacks=PLAN[1:])
        async with Upstreams(config) as upstreams:
            dispatcher = Dispatcher(upstreams, Recorder(LedgerSettings(enabled=False)), decision.id, seen)
            request = Request("chat", routed.body)
            return await Escalator(config, verifier).run_plan(dispatcher, decision, request, routed.primary)

    return run_plan


def steps(result):
    return [(attempt.entry, attempt.verdict) for attempt in result.attempts]


async def test_it_stops_at_the_first_pass_and_reports_all_usage(run, provider):
    result = await run("2", "passed")
    assert steps(result) == [("cheap", "failed"), ("claude", "passed")]
    assert (result.verdict, result.stopped, result.reply.entry.name) == ("passed", "passed", "claude")
    assert result.reply.body["usage"]["total_tokens"] == 2 * (11 + 7)
    assert result.cost_usd == pytest.approx(2 * PRICE_OF_A_CALL)
    assert len(provider.requests) == 2


async def test_the_original_file_is_run_though_the_model_sees_it_rewritten(run, provider, verifier):
    await run("passed")
    assert verifier.sources[0].strip() == CART.strip()
    assert CART.strip() not in provider.requests[0].text


async def test_a_retry_shows_the_best_answer_and_its_failures(run, provider):
    result = await run("3", "1", "passed")
    *_, answer, complaint = provider.requests[2].body["messages"]
    assert answer == {"role": "assistant", "content": "3"}
    assert "only 3 passed" in complaint["content"]
    assert [attempt.saw_failures for attempt in result.attempts] == [False, True, True]


async def test_feedback_can_be_turned_off(run, provider):
    result = await run("3", "passed", feedback=False)
    assert provider.requests[0].body["messages"] == provider.requests[1].body["messages"]
    assert not result.attempts[1].saw_failures


async def test_if_nothing_passes_the_best_attempt_is_returned(run):
    result = await run("1", "3", "2")
    assert (result.verdict, result.stopped, result.reply.text) == ("failed", "plan-ended", "3")
    assert result.reply.usage.output_tokens == 3 * 7


async def test_the_cost_cap_skips_a_call_that_would_pass_it(run):
    result = await run("1", "2", prices={"claude": {"output_price": 1000.0}}, max_cost_usd=0.1)
    assert steps(result) == [("cheap", "failed"), ("thinker", "failed")]
    assert result.stopped == "cost-cap"


async def test_what_has_been_spent_counts_towards_the_cap(run):
    result = await run(Say("1", output_tokens=50_000), max_cost_usd=0.1)
    assert (len(result.attempts), result.stopped) == (1, "cost-cap")


async def test_the_daily_budget_ends_a_plan(run):
    result = await run("1", server={"daily_budget_usd": PRICE_OF_A_CALL / 2})
    assert (len(result.attempts), result.stopped) == (1, "daily-budget")


async def test_the_deadline_cancels_the_call_and_returns_the_best_so_far(run, provider):
    result = await run("1", Hang(), deadline_seconds=2)
    assert (result.verdict, result.stopped, result.reply.text) == ("failed", "deadline", "1")
    assert result.attempts[1].error == "cancelled"
    assert await asyncio.to_thread(provider.requests[1].disconnected.wait, 60)


async def test_a_deadline_with_no_answer_is_a_timeout(run):
    with pytest.raises(UpstreamTimeout, match="deadline"):
        await run(Hang(), deadline_seconds=0.05)


async def test_an_answer_that_was_paid_for_is_recorded_when_the_client_leaves(run, verifier):
    verifier.may_finish.clear()
    seen = []
    task = asyncio.create_task(run("passed", seen=seen.append))
    async with asyncio.timeout(60):
        while not verifier.sources:
            await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])
    assert [(attempt.verdict, attempt.cost_usd) for attempt in seen] == [
        ("unverified", pytest.approx(PRICE_OF_A_CALL))
    ]


async def test_an_unpassable_file_gets_one_call(run, verifier):
    result = await run("0", source=UNPASSABLE)
    assert (len(result.attempts), result.verdict, verifier.sources) == (1, "unverified", [])


async def test_a_harness_error_is_not_escalated(run):
    result = await run("error")
    assert (steps(result), result.verdict, result.attempts[0].error) == (
        [("cheap", "error")],
        "error",
        "harness",
    )


@pytest.mark.parametrize(
    "reply",
    [
        Say(tool_calls=[ToolCall("write", {})]),
        Say("```\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n```"),
    ],
)
async def test_a_reply_that_is_no_module_is_passed_on_unverified(run, reply):
    assert steps(await run(reply)) == [("cheap", "unverified")]


async def test_a_providers_error_is_no_failure_and_the_plan_goes_on(run):
    result = await run("1", Fail(500), "passed")
    assert steps(result) == [("cheap", "failed"), ("claude", "error"), ("thinker", "passed")]
    assert result.attempts[1].error == "upstream_500"


async def test_another_entry_stands_in_when_the_whole_plan_is_down(run):
    result = await run(Fail(429), "1", plan=("cheap",))
    assert steps(result) == [("cheap", "error"), ("claude", "failed")]


async def test_with_no_answer_the_first_error_is_raised(run):
    with pytest.raises(UpstreamError, match="cheap: overloaded"):
        await run(Fail(503, "overloaded"), Fail(500), Fail(500))


async def test_a_cancelled_call_is_charged_for_its_prompt(run, provider):
    seen = []
    task = asyncio.create_task(run(Hang(), seen=seen.append))
    [received] = await asyncio.to_thread(provider.wait_for_requests, 1)
    task.cancel()
    await asyncio.wait([task])
    [attempt] = seen
    assert attempt.error == "cancelled"
    assert attempt.cost_usd == pytest.approx(len(received.text) / 4 / 1e6, rel=0.05)


async def test_a_wrong_key_is_reported_and_buys_no_dearer_answer(run, provider):
    with pytest.raises(UpstreamError, match="cheap: Wrong key") as caught:
        await run(Fail(401, "Wrong key."), "passed")
    assert (caught.value.status, len(provider.requests)) == (401, 1)


async def test_a_wrong_key_further_up_ends_the_plan_and_keeps_the_paid_answer(run):
    result = await run("1", Fail(401), "passed")
    assert steps(result) == [("cheap", "failed"), ("claude", "error")]
    assert (result.reply.text, result.stopped, result.attempts[1].error) == ("1", "no-answer", "upstream_401")


async def test_a_plan_may_try_an_entry_again(run):
    result = await run("1", "2", "passed", plan=("cheap", "cheap", "claude"))
    assert steps(result) == [("cheap", "failed"), ("cheap", "failed"), ("claude", "passed")]

import threading
import time
from itertools import pairwise

import pytest

from benchmarks.cost_estimate import estimate, estimate_table
from benchmarks.paid_calls import Call, CallSettings, make_calls
from classifier.tokens import count_tokens
from plumbing.errors import SpecrouteError
from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.errors import UpstreamError
from tests.support.server import wait_for
from tests.support.upstreams import Fail, FakeProvider, Say

# A cent for each 100 tokens of output, and nothing for input.
PRICES = {"input_price": 0.0, "output_price": 100.0}


@pytest.fixture
def provider():
    with FakeProvider() as provider:
        yield provider


def calls_to(provider, count, names=("a",), **fields):
    entries = [Entry(**provider.entry(name, **PRICES | fields)) for name in names]
    messages = [{"role": "user", "content": "Hello there"}]
    return [Call((entry.name, number), entry, messages) for number in range(count) for entry in entries]


def make(calls, spent_usd=0.0, record=None, **settings):
    results = {}
    config = Config(models=tuple({call.entry.name: call.entry for call in calls}.values()))
    record = record or (lambda call, result: results.update({call.key: result}))
    return results, make_calls(config, calls, CallSettings(**settings), record, spent_usd)


def test_every_call_is_made_once_with_the_settings(provider):
    provider.default = Say("hi", output_tokens=100)
    results, spending = make(calls_to(provider, 5, "ab"), max_tokens=300, temperature=0)
    assert [reply.text for reply in results.values()] == ["hi"] * 10
    assert (spending.spent_usd, spending.stops) == (pytest.approx(0.1), ())
    assert [(each.body["max_tokens"], each.body["temperature"]) for each in provider.requests] == [
        (300, 0)
    ] * 10


def test_calls_under_way_together_stay_within_the_budget(provider):
    provider.default = Say("hi", output_tokens=100, delay=0.02)
    results, spending = make(calls_to(provider, 20, "ab"), budget_usd=0.075, max_tokens=100, concurrency=16)
    assert len(provider.requests) == len(results) == 7
    assert spending.spent_usd == pytest.approx(0.07)
    assert "raise --budget" in spending.stops[0]


def test_earlier_spending_and_the_longest_answer_count_against_the_budget(provider):
    _, spending = make(calls_to(provider, 1), spent_usd=0.95, budget_usd=1, max_tokens=600)
    assert (provider.requests, len(spending.stops)) == ([], 1)


def test_a_provider_that_ignores_the_token_limit_is_found_out_by_the_first_call(provider):
    provider.default = Say("long", output_tokens=1000)
    results, spending = make(calls_to(provider, 9), budget_usd=0.25, max_tokens=1, concurrency=8)
    assert (len(results), spending.spent_usd) == (2, pytest.approx(0.2))


def test_a_free_entry_needs_no_budget(provider):
    results, _ = make(calls_to(provider, 3, output_price=0.0), budget_usd=0)
    assert len(results) == 3


def test_concurrency_is_used_and_kept(provider):
    gate = threading.Event()
    provider.script(Say("first"))
    provider.default = Say("later", gate=gate)
    caller = threading.Thread(
        target=make, args=[calls_to(provider, 9)], kwargs={"concurrency": 3, "max_tokens": 9}
    )
    caller.start()
    wait_for(lambda: len(provider.requests) >= 4)
    time.sleep(0.1)
    under_way = len(provider.requests) - 1
    gate.set()
    caller.join()
    assert (under_way, len(provider.requests)) == (3, 9)


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 600 * 502}])
def test_calls_are_paced(provider, limit):
    started = time.monotonic()
    arrivals = []
    provider.default = lambda received: arrivals.append(time.monotonic()) or Say("hi")
    make(calls_to(provider, 5), max_tokens=9, **limit)
    assert len(arrivals) == 5
    assert all(arrival - started >= 0.1 * number for number, arrival in enumerate(arrivals))


def test_retry_after_is_waited_out(provider):
    arrivals = []
    actions = iter([Fail(429, retry_after=0.3), Fail(503, retry_after=0.3), Say("at last")])
    provider.default = lambda received: arrivals.append(time.monotonic()) or next(actions)
    results, _ = make(calls_to(provider, 1))
    assert results["a", 0].text == "at last"
    assert all(later - earlier >= 0.3 for earlier, later in pairwise(arrivals))


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (422, 1)])
def test_the_last_error_is_recorded_and_costs_nothing(provider, status, requests):
    provider.default = Fail(status, retry_after=0)
    results, spending = make(calls_to(provider, 1), retries=2)
    assert isinstance(results["a", 0], UpstreamError)
    assert (results["a", 0].status, len(provider.requests), spending.spent_usd) == (status, requests, 0)


@pytest.mark.parametrize(
    ("failure", "asked"), [(Fail(401, "Wrong key."), 1), (Fail(429, retry_after=3600), 1), (Fail(422), 5)]
)
def test_a_hopeless_entry_is_dropped_and_the_others_go_on(provider, failure, asked):
    provider.default = lambda received: failure if received.model == "a" else Say("hi")
    _, spending = make(calls_to(provider, 8, "ab"), concurrency=1)
    assert sorted(each.model for each in provider.requests) == ["a"] * asked + ["b"] * 8
    assert spending.stops[0].startswith("a was dropped")


def test_a_missing_key_is_named_before_any_call(provider):
    calls = calls_to(provider, 1) + calls_to(provider, 1, "b", api_key_env="UNSET_BENCH_KEY")
    with pytest.raises(SpecrouteError, match="set UNSET_BENCH_KEY for b"):
        make(calls)
    assert provider.requests == []


def test_nothing_more_is_bought_once_recording_fails(provider):
    def record(call, result):
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        make(calls_to(provider, 9), record=record)
    assert len(provider.requests) == 1


def test_the_estimate_uses_real_input_and_admits_an_unknown_price(provider):
    priced = calls_to(provider, 4, input_price=1000.0, output_tokens=200)
    estimates = estimate(priced + calls_to(provider, 2, ["local"], input_price=None, output_price=None))
    assert estimates["a"].cost_usd == pytest.approx(4 * (count_tokens("Hello there") * 0.001 + 0.02))
    assert (estimates["local"].calls, estimates["local"].cost_usd) == (2, None)
    assert "no price" in estimate_table(estimates)

import json

import pytest

from router.errors import ContextTooLongError, NoFitError, NoKeyError, UnknownModelError
from router.service import Router
from router.settings.config import Config
from tests.support.routing import CART, GREETING, UNPASSABLE, ChancesByTestCount, entry, pool

TOOLS = [{"type": "function", "function": {"name": "read", "parameters": {}}}]


def router(**tables):
    return Router(pool(**tables), ChancesByTestCount())


def chat(content, model="auto", **fields):
    return {"model": model, "messages": [{"role": "user", "content": content}], **fields}


@pytest.mark.parametrize(
    ("source", "policy", "plan"),
    [
        (GREETING, "auto", ("cheap",)),
        (CART, "auto", ("claude",)),
        (CART, "auto-cheap", ("claude",)),
        (GREETING, "auto-best", ("thinker",)),
        (GREETING, "claude", ("claude",)),
        (CART, "auto-verified", ("cheap", "claude", "thinker")),
    ],
    ids=lambda value: str(value)[:15],
)
def test_policies(source, policy, plan):
    assert router().explain_prompt(source, policy).plan == plan


def test_the_value_of_a_pass_moves_auto():
    chosen = [router(routing={"pass_value": value}).explain_prompt(CART).model for value in (0.01, 1, 10)]
    assert chosen == ["cheap", "claude", "thinker"]


def test_cost_breaks_a_tie_for_the_best():
    models = (entry("claude", 0.01), entry("cheap", 0.001))
    decision = router(models=models).explain_prompt(GREETING, "auto-best")
    assert (decision.model, decision.fallbacks) == ("cheap", ("claude",))


async def test_a_request_with_no_test_file_goes_untouched_to_the_default():
    body = chat("What is a closure?")
    routed = await router(routing={"default": "thinker"}).route(body)
    assert routed.body is body
    assert routed.decision.model == "thinker"
    assert routed.decision.to_json()["features"] is None


@pytest.mark.parametrize("policy", ["auto", "auto-verified", "cheap"])
def test_an_unpassable_file_is_rejected_or_gets_one_call(policy):
    assert router(lint={"on_unpassable": "reject"}).explain_prompt(UNPASSABLE, policy).model is None
    decision = router().explain_prompt(UNPASSABLE, policy)
    assert (len(decision.plan), decision.verified) == (1, False)


@pytest.mark.parametrize(
    ("enabled", "body", "why"),
    [
        (False, chat(CART), "not enabled"),
        (True, chat("hello"), "no test file"),
        (True, chat(CART, tools=TOOLS), "tools"),
        (True, chat(CART, n=2), "several answers"),
        (True, chat(CART[:900] + "... [truncated]"), "truncated"),
    ],
    ids=lambda value: str(value)[:15],
)
async def test_what_cannot_be_verified_is_served_as_auto(enabled, body, why):
    own = router(verify={"enabled": enabled})
    decision = (await own.route(body | {"model": "auto-verified"})).decision
    assert not decision.verified
    assert why in decision.unverified_reason
    assert decision.plan == (await own.route(body)).decision.plan


async def test_only_entries_with_keys_serve_but_all_are_explained(monkeypatch):
    default = Router(Config())
    with pytest.raises(NoKeyError, match="ANTHROPIC_API_KEY or OPENAI_API_KEY or DEEPSEEK_API_KEY"):
        await default.route(chat(CART))
    explained = default.explain(chat(CART))
    assert len(explained.predictions) == 3
    assert explained.predictions["reasoning"].borrowed_from == "gpt-5.6-sol"
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    decision = (await default.route(chat(CART))).decision
    assert (decision.model, decision.fallbacks) == ("reasoning", ())


def test_an_unknown_model_gets_a_suggestion():
    with pytest.raises(UnknownModelError, match="did you mean 'auto-best'"):
        router().explain(chat(CART, "autobest"))


@pytest.mark.parametrize(
    ("limit", "body", "error"),
    [
        ({"supports_tools": False}, chat(GREETING, tools=TOOLS), NoFitError),
        (
            {"supports_images": False},
            chat([{"type": "text", "text": GREETING}, {"type": "image_url", "image_url": {"url": "data:,"}}]),
            NoFitError,
        ),
        ({"context_window": 100}, chat(GREETING), ContextTooLongError),
        (
            {"context_window": 50_000},
            chat(f"```js\n{GREETING}```\n" + "some words " * 60_000),
            ContextTooLongError,
        ),
    ],
    ids=["tools", "image", "small window", "long request"],
)
async def test_an_entry_that_does_not_fit_is_neither_chosen_nor_a_fallback(limit, body, error):
    limited, size = entry("cheap", 0.001, **limit), len(json.dumps(body))
    decision = (await router(models=(limited, entry("claude", 0.01))).route(body, size=size)).decision
    assert (decision.model, decision.fallbacks) == ("claude", ())
    with pytest.raises(error):
        await router(models=(limited,)).route(body, size=size)
    assert router(models=(limited,)).explain(body).rejected


async def test_an_image_is_not_counted_as_text():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "aZ3/" * 100_000}}
    routed = await router(models=(entry("cheap", 0.001, context_window=8000),)).route(chat([image]))
    assert routed.decision.model == "cheap"


async def test_a_failing_classifier_sends_the_request_to_the_default_entry(caplog):
    class Broken(ChancesByTestCount):
        def predict(self, features, models):
            raise ZeroDivisionError

    body = chat(CART)
    routed = await Router(pool(), Broken()).route(body)
    assert routed.decision.model == "cheap"
    assert "ZeroDivisionError" in caplog.text


def test_a_file_far_from_training_is_said_to_be_extrapolated():
    tests = "".join(f"test('adds {n}', () => {{ expect(add({n}, 0)).toBe({n}); }});\n" for n in range(80))
    shipped = Router(Config())
    assert "extrapolating" in shipped.explain_prompt("import add from './add';\n" + tests).reason
    assert "extrapolating" not in shipped.explain_prompt(GREETING).reason


def finishes_at_once(routing):
    """Whether the coroutine ends without giving up the event loop."""
    try:
        routing.send(None)
    except StopIteration:
        return True
    routing.close()
    return False


async def test_only_a_long_file_that_is_new_leaves_the_event_loop():
    service = router()
    long_file, other = (chat(CART + f"test('{name}', () => {{}});\n" * 500) for name in "ab")
    assert finishes_at_once(service.route(chat(CART), size=2000))
    assert not finishes_at_once(service.route(other, size=20_000))
    assert (await service.route(long_file, size=20_000)).decision.features.values["tests"] == 504
    assert finishes_at_once(service.route(long_file, size=20_000))

"""An entry's effort, and changes of effort that keep the provider's cache."""

import json
from itertools import pairwise

import pytest

from router.settings.efforts import effort_sent, keeps_cache
from router.settings.pool import Entry
from tests.support.upstream_calls import chat, messages, pool, responses
from tests.support.upstreams import Fail, Say

pytestmark = pytest.mark.anyio

OPUS, SONNET, HAIKU = (f"anthropic/claude-{name}-5-5" for name in ("opus", "sonnet", "haiku"))
SOL, FLASH, DEEPSEEK = "openai/gpt-6.2-sol", "gemini/gemini-3.8-flash", "deepseek/deepseek-flash"
BETA = "mid-conversation-output-config-2026-07-01"
ASK = {"role": "user", "content": "Fix it."}


def chat_step(n):
    call = {"id": f"c{n}", "type": "function", "function": {"name": "run", "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{n}", "content": "red"},
    ]


def messages_step(n):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": f"c{n}", "name": "run", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"c{n}", "content": "red"}]},
    ]


def responses_step(n):
    return [
        {"type": "function_call", "call_id": f"c{n}", "name": "run", "arguments": "{}"},
        {"type": "function_call_output", "call_id": f"c{n}", "output": "red"},
    ]


def conversation(api, steps):
    step = {"chat": chat_step, "messages": messages_step, "responses": responses_step}[api]
    history = [ASK, *(item for n in range(steps) for item in step(n))]
    if api == "responses":
        return responses(input=history, reasoning={"effort": "low"})
    if api == "chat":
        return chat(messages=history, reasoning_effort="low")
    return messages(messages=history, output_config={"effort": "low"})


def claude_marker(effort):
    return {"role": "system", "content": [], "output_config": {"effort": effort}}


def gpt_marker(effort):
    return {"type": "configuration_update", "reasoning": {"effort": effort}}


def effort_in(holder):
    holder = holder.get("configuration_update", holder)
    nested = holder.get("output_config") or holder.get("reasoning") or {}
    return nested.get("effort") or holder.get("reasoning_effort")


def history_of(body):
    """As the cache sees it: its own marks move from turn to turn."""
    text = json.dumps(body.get("messages") or body["input"])
    return json.loads(text, object_hook=lambda one: {k: v for k, v in one.items() if k != "cache_control"})


def efforts_of(body):
    return [effort_in(body), *filter(None, map(effort_in, history_of(body)))]


@pytest.mark.parametrize("api", ["chat", "messages", "responses"])
@pytest.mark.parametrize("model", [OPUS, SOL])
async def test_a_move_between_efforts_only_adds_to_what_was_sent(provider, api, model):
    rows = [provider.entry(effort, model, reasoning_effort=effort) for effort in ("medium", "max")]
    moves = ((0, "medium"), (3, "max"), (7, "medium"))
    async with pool(*rows) as (calls, medium, highest):
        for steps, (entry, made) in enumerate([(medium, 1), (highest, 2), (highest, 2), (medium, 3)]):
            await calls.open(entry, conversation(api, steps).with_efforts(moves[:made]))
    sent = [history_of(request.body) for request in provider.requests]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    assert [efforts_of(request.body) for request in provider.requests] == [
        ["medium"],
        ["medium", "max"],
        ["medium", "max"],
        ["medium", "max", "medium"],
    ]
    assert sent[1][-1] == (claude_marker if model == OPUS else gpt_marker)("max")
    if model == OPUS:
        assert provider.requests[-1].headers["anthropic-beta"] == BETA
        # Claude would put the change off until the user next writes.
        assert [block["type"] for block in sent[1][-2]["content"]] == ["tool_result", "text"]


@pytest.mark.parametrize("api", ["chat", "messages", "responses"])
async def test_openrouter_gets_a_marker_of_its_own(provider, api):
    row = provider.entry("one", "openrouter/anthropic/claude-opus-5.5", reasoning_effort="max")
    async with pool(row) as (calls, entry):
        await calls.open(entry, conversation(api, 2).with_efforts(((0, "medium"), (3, "max"))))
    sent = provider.requests[0].body
    assert efforts_of(sent) == ["medium", "max"]
    assert [one["role"] for one in sent["messages"]][2:6] == ["tool", "user", "system", "assistant"]


async def test_a_fallback_marks_its_effort_only_on_the_same_model(provider):
    rows = [
        provider.entry(name, model, reasoning_effort=name)
        for name, model in (("max", OPUS), ("high", OPUS), ("low", SONNET))
    ]
    provider.script(Fail(500), Fail(500))
    async with pool(*rows) as (calls, *entries):
        await calls.open_first(entries, conversation("messages", 2).with_efforts(((0, "medium"), (3, "max"))))
    sent = [efforts_of(request.body) for request in provider.requests]
    assert sent == [["medium", "max"], ["medium", "max", "high"], ["low"]]


CLIENTS_MARKERS = [
    messages(
        messages=[ASK, *messages_step(0), ASK, {**claude_marker("max"), "content": "Be brief."}],
        output_config={"effort": "low"},
    ),
    responses(input=[ASK, *responses_step(0), gpt_marker("max"), ASK], reasoning={"effort": "low"}),
]


@pytest.mark.parametrize("asked", CLIENTS_MARKERS, ids=["messages", "responses"])
@pytest.mark.parametrize(
    ("model", "own", "expected"),
    [
        (OPUS, "high", ["high"]),
        (SOL, "high", ["high"]),
        (OPUS, None, ["low", "max"]),
        (DEEPSEEK, None, ["max"]),
    ],
)
async def test_a_clients_markers_hold_unless_the_entry_has_an_effort(provider, asked, model, own, expected):
    async with pool(provider.entry("one", model, reasoning_effort=own)) as (calls, entry):
        await calls.open(entry, asked)
    assert efforts_of(provider.requests[0].body) == expected
    assert ("Be brief." in provider.requests[0].text) == (asked.api == "messages")


async def test_a_server_that_refuses_markers_gets_the_effort_at_the_top(provider):
    provider.script(Fail(400, "messages.3.output_config: Extra inputs are not permitted"))
    request = conversation("messages", 1).with_efforts(((0, "low"), (3, "max")))
    async with pool(provider.entry("one", OPUS, reasoning_effort="max")) as (calls, entry):
        await calls.open(entry, request)
        await calls.open(entry, request)
    assert [efforts_of(seen.body) for seen in provider.requests] == [["low", "max"], ["max"], ["max"]]


async def test_signed_reasoning_goes_on_to_another_effort_of_its_model(provider):
    provider.script(Say("Done.", reasoning="Hm."))
    rows = [provider.entry(effort, OPUS, reasoning_effort=effort) for effort in ("low", "max")]
    async with pool(*rows) as (calls, low, highest):
        reply = await calls.open(low, responses(input=[ASK]))
        history = [ASK, *reply.body["output"], ASK]
        await calls.open(highest, responses(input=history).with_efforts(((0, "low"), (len(history), "max"))))
    assert provider.requests[1].body["messages"][1]["content"][0]["signature"] == Say.signature


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [
        (FLASH, "xhigh", "high"),
        (FLASH, "none", "low"),
        (DEEPSEEK, "medium", "high"),
        (SOL, "none", "low"),
        (SOL, "max", "max"),
        (OPUS, "none", "low"),
        (SONNET, "minimal", "low"),
        ("openai/own-model", "xhigh", "xhigh"),
        (OPUS, None, None),
    ],
)
def test_an_effort_becomes_the_nearest_that_the_model_has(model, effort, sent):
    assert effort_sent(Entry(name="one", model=model, reasoning_effort=effort)) == sent
    assert effort_sent(Entry(name="one", model=model), effort) == sent


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ((OPUS, "low"), (OPUS, "max"), True),
        ((SOL, "low"), (SOL, "max"), True),
        ((f"openrouter/{SOL}", "low"), (f"openrouter/{SOL}", "max"), True),
        ((DEEPSEEK, "medium"), (DEEPSEEK, "high"), True),
        ((DEEPSEEK, "low"), (DEEPSEEK, "max"), False),
        ((OPUS, "low"), (SONNET, "low"), False),
        ((HAIKU, "none"), (HAIKU, "high"), False),
        (("anthropic/claude-sonnet-5", "low"), ("anthropic/claude-sonnet-5", "max"), False),
    ],
)
def test_which_moves_keep_the_cache(first, second, kept):
    entries = [Entry(name="one", model=model, reasoning_effort=effort) for model, effort in (first, second)]
    assert keeps_cache(*entries) is kept


@pytest.mark.parametrize(
    ("model", "asked", "thinking", "effort"),
    [
        (SONNET, messages(thinking={"type": "disabled"}), {"type": "between_tools"}, None),
        (SONNET, chat(reasoning_effort="none"), {"type": "between_tools"}, "low"),
        (SONNET, chat(), {"type": "adaptive", "display": "summarized"}, None),
        (OPUS, chat(reasoning_effort="none"), {"type": "adaptive", "display": "summarized"}, "low"),
        (
            HAIKU,
            messages(thinking={"type": "disabled"}, output_config={"effort": "xhigh"}),
            {"type": "disabled"},
            "high",
        ),
        (DEEPSEEK, messages(thinking={"type": "disabled"}), {"type": "disabled"}, None),
        (DEEPSEEK, responses(reasoning={"effort": "none"}), {"type": "disabled"}, None),
    ],
)
async def test_thinking_is_turned_off_or_shown_in_each_models_way(provider, model, asked, thinking, effort):
    async with pool(provider.entry("one", model)) as (calls, entry):
        await calls.open(entry, asked)
    [sent] = provider.requests
    assert (sent.body["thinking"], effort_in(sent.body)) == (thinking, effort)


async def test_a_model_that_asks_for_between_tools_gets_it(provider):
    advice = (
        'To turn thinking off on this model, send {"type": "between_tools"} instead of {"type": "disabled"}.'
    )
    provider.script(Fail(400, advice))
    async with pool(provider.entry("one", "anthropic/claude-next")) as (calls, entry):
        await calls.open(entry, messages(thinking={"type": "disabled"}))
    assert provider.requests[1].body["thinking"] == {"type": "between_tools"}


@pytest.mark.parametrize(
    ("complaint", "dropped_with_thinking"),
    [
        ("output_config.effort 'high' is not supported when thinking is disabled on this model.", False),
        ("output_config.effort: 'high' is not supported.", True),
    ],
)
async def test_only_what_a_refusal_showed_is_learnt(provider, complaint, dropped_with_thinking):
    provider.script(Fail(400, complaint))
    asked = [("disabled", "high"), ("disabled", "high"), ("disabled", "low"), ("adaptive", "high")]
    async with pool(provider.entry("one", "anthropic/claude-next")) as (calls, entry):
        for kind, effort in asked:
            await calls.open(entry, messages(thinking={"type": kind}, output_config={"effort": effort}))
    last = None if dropped_with_thinking else "high"
    assert [effort_in(seen.body) for seen in provider.requests] == ["high", None, None, "low", last]

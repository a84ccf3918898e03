"""Replies that are no answer, and refusals that another provider would not make."""

import json
import threading

import anthropic
import openai
import pytest

from router.dialects.registry import DIALECTS
from router.upstream import stream as stream_module
from router.upstream.errors import UpstreamError
from tests.support.upstream_calls import (
    answer,
    chat,
    drain,
    events_in,
    messages,
    pool,
    read_with_sdk,
    responses,
)
from tests.support.upstream_wire import AnthropicMessages, OpenAIChat, OpenAIResponses, frame
from tests.support.upstreams import Fail, Raw, Say, ToolCall

GPT, CLAUDE, CHAT_ONLY = "openai/first", "anthropic/first", "deepseek/first"
every_road = pytest.mark.parametrize(
    ("make", "model"),
    [(chat, GPT), (responses, GPT), (messages, CLAUDE), (messages, CHAT_ONLY), (responses, CLAUDE)],
)
both_ways = pytest.mark.parametrize("streamed", [False, True])
SDK_ERRORS = (openai.APIError, anthropic.APIError)


def two(provider, model):
    return provider.entry("first", model), provider.entry("second")


def events(pieces):
    return Raw(pieces, content_type="text/event-stream")


async def served_by(calls, entries, request, attempts=None):
    reply = await calls.open_first(entries, request, None if attempts is None else attempts.append)
    assert b"ok" in (await drain(reply) if request.streamed else reply.content)
    return reply.entry.name


@every_road
@pytest.mark.parametrize("ending", ["error", "close"])
async def test_a_failure_after_the_opening_event_gives_way(provider, make, model, ending):
    provider.script(Say("Never sent.", break_after=1, ending=ending), model="first")
    async with pool(*two(provider, model)) as (calls, *entries):
        assert await served_by(calls, entries, make(stream=True)) == "second"


@every_road
@both_ways
async def test_an_empty_reply_is_charged_and_gives_way(provider, make, model, streamed):
    provider.script(Say(""), model="first")
    attempts = []
    async with pool(*two(provider, model)) as (calls, *entries):
        assert await served_by(calls, entries, make(stream=streamed), attempts) == "second"
        assert not calls.is_cooling(entries[0])
    assert [(one.error, one.output_tokens) for one in attempts] == [("upstream_no_answer", 7)]


@every_road
@both_ways
async def test_an_empty_reply_at_the_token_limit_is_passed_on(provider, make, model, streamed):
    provider.script(Say("", cut_short=True))
    async with pool(*two(provider, model)) as (calls, *entries):
        reply = await calls.open_first(entries, make(stream=streamed))
        content = await drain(reply) if streamed else reply.content
    assert reply.entry.name == "first"
    assert any(word in content for word in (b'"length"', b'"incomplete"', b'"max_tokens"'))


@pytest.mark.parametrize(("make", "model"), [(chat, GPT), (messages, CLAUDE), (responses, CHAT_ONLY)])
async def test_reasoning_with_no_answer_ends_in_an_error(provider, make, model):
    provider.script(Say("", reasoning="Hm, let me see.", chunk_delay=0.01))
    async with pool(provider.entry("first", model)) as (calls, entry):
        content = await drain(await calls.open(entry, make(stream=True)))
    assert b'"stop"' not in content
    with pytest.raises(SDK_ERRORS, match="empty"):
        read_with_sdk(make().api, content)


@pytest.mark.parametrize("make", [chat, responses, messages])
@pytest.mark.parametrize(("model", "wire"), [(CHAT_ONLY, OpenAIChat), (CLAUDE, AnthropicMessages)])
async def test_half_a_call_with_no_finish_reason_ends_in_an_error(provider, make, model, wire):
    say = Say("", [ToolCall("run", {"command": "rm -r build/tmp"})])
    whole = wire.events(say, {"model": "m"})
    provider.script(events([*whole[:4], whole[-1]]))
    async with pool(provider.entry("first", model)) as (calls, entry):
        with pytest.raises((*SDK_ERRORS, UpstreamError), match="before the answer was finished"):
            await answer(calls, entry, make(stream=True))


@pytest.mark.parametrize(
    "ending",
    [
        {"finish_reason": "stop", "native_finish_reason": "MALFORMED_FUNCTION_CALL"},
        {"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"},
    ],
)
async def test_a_call_that_the_provider_threw_away_gives_way(provider, ending):
    provider.script(
        Raw(json.dumps({"choices": [{"message": {"content": "I will read."}, **ending}]}).encode())
    )
    async with pool(*two(provider, "openrouter/first")) as (calls, *entries):
        assert await served_by(calls, entries, messages()) == "second"


@pytest.mark.parametrize(("arguments", "entry"), [('{"path":', "second"), ('{"path": "a"}', "first")])
async def test_half_a_call_in_a_whole_reply_with_no_ending_gives_way(provider, arguments, entry):
    call = {"id": "1", "type": "function", "function": {"name": "read", "arguments": arguments}}
    provider.script(Raw(json.dumps({"choices": [{"message": {"tool_calls": [call]}}]}).encode()))
    async with pool(*two(provider, CHAT_ONLY)) as (calls, *entries):
        assert await served_by(calls, entries, messages()) == entry


@pytest.mark.parametrize("refusal", ["Content Exists Risk", "Output blocked by content filtering policy"])
async def test_a_refusal_of_one_provider_gives_way_without_a_cool_down(provider, refusal):
    provider.script(Fail(400, refusal))
    async with pool(*two(provider, CHAT_ONLY)) as (calls, *entries):
        assert await served_by(calls, entries, chat()) == "second"
        assert not calls.is_cooling(entries[0])


async def test_codex_still_hears_of_a_full_context_in_the_stream(provider):
    opening = OpenAIResponses.events(Say(), {"model": "m"})[0]
    error = {"code": "context_length_exceeded", "message": "Too much."}
    provider.script(events([opening, frame({"type": "response.failed", "response": {"error": error}})]))
    async with pool(*two(provider, GPT)) as (calls, *entries):
        content = await drain(await calls.open_first(entries, responses(stream=True)))
    assert events_in(content)[-1]["response"]["error"]["code"] == "context_length_exceeded"


async def test_the_opening_of_a_slow_stream_is_not_held_for_ever(provider, monkeypatch):
    monkeypatch.setattr(stream_module, "_LONGEST_HOLD_SECONDS", 0.05)
    gate = threading.Event()
    provider.script(Say("Late.", break_after=1, ending="error", ending_gate=gate))
    async with pool(provider.entry("first")) as (calls, entry):
        stream = await calls.open(entry, chat(stream=True))
        gate.set()
        assert ["error" in event for event in events_in(await drain(stream))] == [False, True]


async def test_a_providers_pings_reach_codex_as_events(provider):
    start, opening, first, *rest = AnthropicMessages.events(Say("A long answer."), {"model": "m"})
    provider.script(events([start, opening, first, *[frame({"type": "ping"}, "ping")] * 40, *rest]))
    async with pool(provider.entry("first", CLAUDE)) as (calls, entry):
        content = await drain(await calls.open(entry, responses(stream=True)))
    assert [event["type"] for event in events_in(content)].count("response.in_progress") > 1
    assert read_with_sdk("responses", content).output_text == "A long answer."


@pytest.mark.parametrize(("make", "wire"), [(responses, OpenAIResponses), (messages, AnthropicMessages)])
def test_keep_alives_before_a_finished_reply_are_events_that_the_sdks_accept(make, wire):
    dialect, request = DIALECTS[make().api], make(store=False).body
    waiting = [dialect.keep_alive(request, earlier) for earlier in range(3)]
    assert all(b"data:" in event for event in waiting)
    content = b"".join(waiting) + dialect.as_stream(wire.whole(Say("Done."), request), request, 3)
    assert "Done." in read_with_sdk(make().api, content).to_json()

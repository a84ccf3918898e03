"""Chat and Responses requests to Claude."""

import asyncio
import copy
import json
import select
import socket
import threading

import openai
import pytest
from openai.types.responses import Response

from router.settings.pool import Entry
from router.upstream.errors import UntranslatableRequest, UpstreamError, UpstreamTimeout, UpstreamUnreachable
from router.upstream.preparing import prepare
from router.upstream.reasoning import Issuers
from tests.support.upstream_calls import (
    AGENTS,
    HELLO,
    PATCH,
    SHELL,
    answer,
    chat,
    drain,
    events_in,
    happens,
    messages,
    pool,
    read_with_sdk,
    responses,
)
from tests.support.upstream_wire import AnthropicMessages, frame
from tests.support.upstreams import Fail, FakeProvider, Hang, Raw, Say, ToolCall, refused_api_base

SONNET = "anthropic/claude-sonnet-4-5"
KEY = "own-secret-0123456789"
PNG = "iVBORw0KGgo="
READ = {"type": "function", "function": {"name": "read", "parameters": {"type": "object", "properties": {}}}}
CALLS = [ToolCall("read", {"path": "a"}), ToolCall("read", {"path": "b"})]
THINKING = {"type": "thinking", "thinking": "Let me think this over.", "signature": "SEALED"}
both_ways = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture
async def claude(provider):
    async with pool(provider.entry("claude", SONNET)) as (upstreams, entry):
        yield upstreams, entry


async def test_a_chat_request_reaches_anthropic_with_its_marks_and_images(provider, claude):
    upstreams, entry = claude
    mark = {"cache_control": {"type": "ephemeral"}}
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief.", **mark}]},
        {"role": "user", "content": [{"type": "text", "text": "Look.", **mark}, image]},
    ]
    request = chat(messages=messages, tools=[READ], max_tokens=10**6, temperature=1.5, seed=1, novel=1)
    before = copy.deepcopy(request.body)
    await upstreams.open(entry, request)
    sent = provider.requests[0].body
    text, picture = sent["messages"][0]["content"]
    assert provider.requests[0].path == "/v1/messages"
    assert set(sent) == {"model", "system", "messages", "tools", "max_tokens", "temperature"}
    assert (sent["max_tokens"], sent["temperature"]) == (64000, 1)
    assert [*sent["system"], text] == [message["content"][0] for message in messages]
    assert picture["source"] == {"type": "base64", "media_type": "image/png", "data": PNG}
    assert request.body == before


@both_ways
async def test_a_chat_turn_makes_the_round_trip_with_its_signed_thinking(provider, claude, streamed):
    provider.script(Say("Reading.", CALLS, THINKING["thinking"], "SEALED", input_tokens=50, cached_tokens=40))
    options = {"stream": True, "stream_options": {"include_usage": True}} if streamed else {}
    completion = await answer(*claude, chat(tools=[READ], reasoning_effort="low", **options))
    message, usage = completion["choices"][0]["message"], chat().dialect.read_usage(completion)
    assert (message["content"], message["reasoning_content"]) == ("Reading.", THINKING["thinking"])
    assert [json.loads(call["function"]["arguments"]) for call in message["tool_calls"]] == [
        c.arguments for c in CALLS
    ]
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (50, 40, 7)

    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": "done"} for call in message["tool_calls"]
    ]
    await answer(*claude, chat(messages=[*HELLO, message, *results], tools=[READ], reasoning_effort="low"))
    blocks = provider.requests[1].body["messages"][1]["content"]
    assert blocks[0] == THINKING
    assert [block["type"] for block in blocks] == ["thinking", "text", "tool_use", "tool_use"]


@both_ways
async def test_a_codex_turn_makes_the_round_trip_on_any_replica(provider, claude, streamed):
    calls = [ToolCall("apply_patch", {"input": "*** Begin Patch"}), ToolCall("agents__spawn", {"task": "x"})]
    provider.script(Say("Editing.", calls, THINKING["thinking"], "SEALED"))
    history = [{"type": "additional_tools", "role": "developer", "tools": [AGENTS, PATCH]}, *HELLO]
    fields = {"instructions": "Be brief.", "tools": [SHELL], "reasoning": {"effort": "low"}, "store": False}
    response = await answer(
        *claude, responses(input=history, stream=streamed, prompt_cache_key="k", **fields)
    )
    reasoning, _, patch, spawn = Response.model_validate(response).output
    assert (reasoning.summary[0].text, patch.input) == (THINKING["thinking"], "*** Begin Patch")
    assert (spawn.namespace, spawn.name, response["usage"]["total_tokens"]) == ("agents", "spawn", 18)

    results = [
        {"type": f"{call.type}_output", "call_id": call.call_id, "output": "done"} for call in (patch, spawn)
    ]
    async with pool(provider.entry("claude", SONNET)) as replica:
        await answer(*replica, responses(input=[*history, *response["output"], *results], **fields))
    sent = provider.requests[1].body
    _, turn, answers = sent["messages"]
    assert sent["thinking"]["type"] == "enabled"
    assert turn["content"][0] == THINKING
    assert [ToolCall(block["name"], block["input"]) for block in turn["content"][2:]] == calls
    assert [block["tool_use_id"] for block in answers["content"]] == [patch.call_id, spawn.call_id]


async def test_a_turn_that_began_at_openai_continues_without_its_reasoning(provider, claude):
    history = [
        *HELLO,
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SEALED"},
        {"type": "function_call", "call_id": "a", "name": "exec_command", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "done"},
    ]
    await answer(*claude, responses(input=history, tools=[SHELL], reasoning={"effort": "low"}))
    assert "SEALED" not in json.dumps(provider.requests[0].body)
    # Anthropic refuses to think in a turn whose earlier tool calls lack thinking.
    assert "thinking" not in provider.requests[0].body


async def test_a_request_cannot_steer_the_call(provider, monkeypatch):
    monkeypatch.setenv("OWN_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-for-other-servers")
    rows = provider.entry("keyed", SONNET, api_key_env="OWN_KEY"), provider.entry("keyless", SONNET)
    with FakeProvider() as other:
        steering = {"api_base": other.api_base, "base_url": other.api_base, "api_key": "theirs"}
        request = chat(mock_response="made up", extra_headers={"x-api-key": "theirs"}, **steering)
        async with pool(*rows) as (upstreams, *entries):
            assert [(await upstreams.open(entry, request)).text for entry in entries] == ["ok", "ok"]
            with pytest.raises(UntranslatableRequest, match="MCP"):
                await upstreams.open(entries[0], chat(tools=[{"type": "mcp", "server_url": other.api_base}]))
    assert [received.headers["x-api-key"] for received in provider.requests] == [KEY, "none"]
    assert not other.requests


async def test_an_image_at_a_private_address_is_not_fetched(claude):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        image = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/a.png"}
        with pytest.raises(UpstreamError) as caught:
            await answer(
                *claude,
                chat(messages=[{"role": "user", "content": [{"type": "image_url", "image_url": image}]}]),
            )
        assert (caught.value.status, select.select([listener], [], [], 0)[0]) == (400, [])


@both_ways
@pytest.mark.parametrize(
    ("fault", "status", "retry_after", "code"),
    [
        (Fail(429, retry_after=7), 429, 7, None),
        (Fail(529), 503, None, None),
        (Fail(401, f"invalid x-api-key {KEY}"), 401, None, None),
        (
            Fail(400, "prompt is too long: 300000 tokens > 200000 maximum"),
            400,
            None,
            "context_length_exceeded",
        ),
    ],
)
async def test_anthropics_errors_keep_their_meaning(
    provider, monkeypatch, streamed, fault, status, retry_after, code
):
    monkeypatch.setenv("OWN_KEY", KEY)
    provider.script(fault)
    async with pool(provider.entry("claude", SONNET, api_key_env="OWN_KEY")) as (upstreams, entry):
        with pytest.raises(UpstreamError) as caught:
            await upstreams.open(entry, chat(stream=streamed))
    error = caught.value
    assert (error.status, error.retry_after, error.code) == (status, retry_after, code)
    assert str(error).startswith(f"claude: {fault.message.replace(KEY, '[key]')}")
    assert len(provider.requests) == 1


async def test_a_parameter_that_anthropic_rejects_is_dropped(provider, claude):
    provider.script(Fail(400, "`temperature` and `top_p` cannot both be specified for this model."))
    await answer(*claude, chat(temperature=0.2))
    assert [received.body.get("temperature") for received in provider.requests] == [0.2, None]


async def test_a_refused_connection_and_silence_are_named(provider):
    provider.script(Hang())
    rows = provider.entry("down", SONNET, api_base=refused_api_base()), provider.entry("silent", SONNET)
    async with pool(*rows, timeout_seconds=2) as (upstreams, down, silent):
        with pytest.raises(UpstreamUnreachable):
            await upstreams.open(down, chat())
        with pytest.raises(UpstreamTimeout):
            await upstreams.open(silent, chat())


@pytest.mark.parametrize("ending", ["drop", "close", "error"])
@pytest.mark.parametrize("events_sent", [0, 1])
async def test_a_stream_that_fails_before_any_content_gives_way(provider, ending, events_sent):
    provider.script(Say("Never seen", break_after=events_sent, ending=ending))
    async with pool(provider.entry("claude", SONNET), provider.entry("cheap")) as (upstreams, *entries):
        stream = await upstreams.open_first(entries, chat(stream=True))
        await drain(stream)
    assert (stream.entry.name, stream.error) == ("cheap", None)


@pytest.mark.parametrize("make", [chat, responses])
@pytest.mark.parametrize("ending", ["drop", "close", "error"])
async def test_a_stream_that_breaks_ends_in_an_error(provider, claude, make, ending):
    upstreams, entry = claude
    opened = threading.Event()
    provider.script(Say("An answer in several events.", break_after=4, ending=ending, ending_gate=opened))
    stream = await upstreams.open(entry, make(stream=True))
    opened.set()
    content = await drain(stream)
    assert b'"stop"' not in content and b"litellm" not in content
    with pytest.raises(openai.APIError, match="claude: "):
        read_with_sdk(stream.api, content)


@pytest.mark.parametrize("fault", [Hang(), Say("Some text", break_after=3, ending="hang")])
async def test_cancelling_closes_the_call(provider, claude, fault):
    upstreams, entry = claude
    provider.script(fault)
    call = asyncio.create_task(answer(upstreams, entry, chat(stream=True)))
    await asyncio.to_thread(provider.wait_for_requests, 1)
    await asyncio.sleep(0.1)
    call.cancel()
    assert await happens(provider.requests[0].disconnected)


@both_ways
@pytest.mark.parametrize("fields", [{"tools": [{"type": "function"}]}, {"max_tokens": "many"}, {"n": 2}])
async def test_a_request_that_cannot_be_translated_is_not_the_providers_fault(
    provider, claude, fields, streamed
):
    upstreams, entry = claude
    with pytest.raises(UntranslatableRequest):
        await upstreams.open(entry, chat(stream=streamed, **fields))
    assert (upstreams.is_cooling(entry), provider.requests) == (False, [])


async def test_a_reply_that_cannot_be_translated_is(provider, claude):
    upstreams, entry = claude
    provider.script(Raw(b'{"type": "message"}'))
    with pytest.raises(UpstreamError) as caught:
        await upstreams.open(entry, chat())
    assert (caught.value.status, upstreams.is_cooling(entry)) == (502, True)


@pytest.mark.parametrize(
    "request_",
    [chat(n=2), chat(tools=[{"type": "custom", "custom": {"name": "patch"}}]), responses(background=True)],
)
async def test_a_request_that_the_chosen_protocol_cannot_carry_goes_to_the_next_entry(provider, request_):
    async with pool(provider.entry("claude", SONNET), provider.entry("gpt")) as (upstreams, *entries):
        assert (await upstreams.open_first(entries, request_)).entry.name == "gpt"


async def test_a_call_that_was_cut_short_does_not_end_the_conversation(provider, claude):
    upstreams, entry = claude
    call = {"id": "call_1", "type": "function", "function": {"name": "read", "arguments": '{"path":'}}
    result = {"role": "tool", "tool_call_id": "call_1", "content": "Invalid arguments."}
    await upstreams.complete(
        entry, [*HELLO, {"role": "assistant", "tool_calls": [call]}, result], tools=[READ]
    )
    assert provider.requests[0].body["messages"][1]["content"][0]["input"] == {"invalid_json": '{"path":'}


async def test_whole_tool_calls_carry_no_position_among_other_blocks(provider, claude):
    provider.script(Say("Reading.", CALLS))
    message = (await answer(*claude, chat(tools=[READ])))["choices"][0]["message"]
    assert [sorted(call) for call in message["tool_calls"]] == [["function", "id", "type"]] * 2


async def test_an_unlisted_models_output_limit_is_learnt_when_the_client_gives_none(provider):
    refusal = Fail(400, "max_tokens: 128000 > 8192, which is the maximum allowed number of output tokens")
    provider.default = lambda received: refusal if received.body["max_tokens"] > 8192 else Say("ok")
    async with pool(provider.entry("old", "anthropic/claude-unlisted")) as (upstreams, entry):
        await upstreams.complete(entry, HELLO)
        await upstreams.complete(entry, HELLO, max_completion_tokens=50)
    assert [received.body["max_tokens"] for received in provider.requests[-2:]] == [8192, 50]


LATEST = "anthropic/claude-sonnet-5-5"
SYSTEM = {"role": "system", "content": "Be brief."}
MARK = {"type": "ephemeral"}
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "additionalProperties": False}
WITH_SCHEMA = {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}}
FORCED = {"type": "function", "function": {"name": "read"}}
PREFILLED = [*HELLO, {"role": "assistant", "content": "The answer is"}]
INTERLEAVED = [
    THINKING,
    {"type": "text", "text": "First this."},
    {"type": "tool_use", "id": "toolu_a", "name": "exec_command", "input": {"cmd": "a"}},
    {**THINKING, "thinking": "", "signature": "SECOND"},
    {"type": "text", "text": "Then that."},
    {"type": "tool_use", "id": "toolu_b", "name": "exec_command", "input": {}},
]


def tool_loop(turns):
    history = [SYSTEM, *HELLO]
    for turn in range(turns):
        call = {"id": f"call_{turn}", "type": "function", "function": {"name": "read", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": call["id"], "content": f"Result {turn}"}
        history += [{"role": "assistant", "content": None, "tool_calls": [call]}, result]
    return history


def marked(messages):
    """The places of the messages that have a mark."""
    return [place for place, message in enumerate(messages) if "cache_control" in json.dumps(message)]


def unmarked(blocks):
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


@pytest.mark.parametrize("model", [LATEST, "openrouter/anthropic/claude-sonnet-5.5"])
async def test_each_turn_is_marked_where_the_previous_one_ended(provider, model):
    async with pool(provider.entry("claude", model)) as claude:
        for turns in (1, 2):
            await answer(*claude, chat(messages=tool_loop(turns), tools=[READ]))
    bodies = [received.body for received in provider.requests]
    prompts = [
        [body["system"], *body["messages"]] if "system" in body else body["messages"] for body in bodies
    ]
    assert [marked(prompt) for prompt in prompts] == [[0, 1, 3], [0, 3, 5]]


async def test_a_message_reads_the_same_at_openrouter_once_the_clients_mark_has_moved_on(provider):
    texts = [{"type": "text", "text": text} for text in ("One", "Two")]
    first = [{"role": "user", "content": [texts[0], {**texts[1], "cache_control": MARK}]}]
    second = [{"role": "user", "content": texts}, {"role": "assistant", "content": "Yes."}, *first]
    async with pool(provider.entry("claude", "openrouter/anthropic/claude-sonnet-5.5")) as claude:
        await answer(*claude, messages(messages=second))
    earlier, _, last = provider.requests[0].body["messages"]
    assert (earlier, last) == (second[0], first[0])


async def test_other_models_behind_openrouter_get_no_marks(provider):
    async with pool(provider.entry("gpt", "openrouter/openai/gpt-6.2-sol")) as gpt:
        await answer(*gpt, chat(messages=tool_loop(1)))
    assert provider.requests[0].body["messages"] == tool_loop(1)


async def test_the_files_that_aider_moves_behind_the_history_are_not_written_to_the_cache(provider, claude):
    shown = {"role": "assistant", "content": "Ok, any changes I propose will be to those files."}
    await answer(
        *claude, chat(messages=[*HELLO, {"role": "assistant", "content": "Done."}, *HELLO, shown, *HELLO])
    )
    assert marked(provider.requests[0].body["messages"]) == [1]


async def test_of_a_clients_own_marks_the_last_four_stay(provider, claude):
    parts = [{"type": "text", "text": str(number), "cache_control": MARK} for number in range(6)]
    await answer(*claude, chat(messages=[SYSTEM, {"role": "user", "content": parts}]))
    sent = provider.requests[0].body
    assert (marked(sent["system"]), marked(sent["messages"][0]["content"])) == ([], [2, 3, 4, 5])


@both_ways
async def test_interleaved_blocks_return_from_a_chat_client_in_their_order(provider, claude, streamed):
    provider.script(Say(blocks=INTERLEAVED))
    message = (await answer(*claude, chat(stream=streamed)))["choices"][0]["message"]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": ""} for call in message["tool_calls"]]
    await answer(*claude, chat(messages=[*HELLO, message, *results], tools=[READ]))
    assert provider.requests[1].body["messages"][1]["content"] == INTERLEAVED


@both_ways
async def test_codex_compacts_an_interleaved_turn_without_offering_tools(provider, claude, streamed):
    provider.script(Say(blocks=INTERLEAVED))
    reply = await claude[0].open(claude[1], responses(tools=[SHELL], stream=streamed))
    if streamed:  # Codex keeps the items in the order in which they end
        events = events_in(await drain(reply))
        output = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    else:
        output = reply.body["output"]
    results = [{"type": "function_call_output", "call_id": f"toolu_{one}", "output": "ok"} for one in "ab"]
    summarize = {"role": "user", "content": "Write a summary."}
    await answer(
        *claude, responses(input=[*HELLO, *output, *results, summarize], tools=[], tool_choice="auto")
    )
    sent = provider.requests[1].body
    assert sent["messages"][1]["content"] == INTERLEAVED
    assert [block["type"] for block in sent["messages"][2]["content"]] == [
        "tool_result",
        "tool_result",
        "text",
    ]
    assert ([tool["name"] for tool in sent["tools"]], sent["tool_choice"]) == (
        ["exec_command"],
        {"type": "none"},
    )


@pytest.mark.parametrize(
    ("model", "effort", "thinking", "config"),
    [
        (LATEST, "minimal", {"type": "adaptive", "display": "summarized"}, {"effort": "low"}),
        (LATEST, "none", {"type": "between_tools"}, {"effort": "low"}),
        ("anthropic/claude-sonnet-5", "none", {"type": "disabled"}, None),
        ("anthropic/claude-haiku-4-5", "medium", {"type": "enabled", "budget_tokens": 2048}, None),
    ],
)
async def test_an_effort_becomes_the_thinking_that_the_model_has(provider, model, effort, thinking, config):
    async with pool(provider.entry("claude", model)) as claude:
        await answer(*claude, chat(reasoning_effort=effort))
    [sent] = [received.body for received in provider.requests]
    assert (sent.get("thinking"), sent.get("output_config")) == (thinking, config)


async def test_a_forced_call_a_schema_and_a_prefill_reach_a_claude_that_can_do_them(provider, claude):
    await answer(*claude, chat(tools=[READ], tool_choice=FORCED, reasoning_effort="high"))
    await answer(*claude, chat(messages=PREFILLED, reasoning_effort="high"))
    await answer(*claude, chat(response_format=WITH_SCHEMA))
    forced, prefilled, shaped = (received.body for received in provider.requests)
    assert forced["tool_choice"] == {"type": "tool", "name": "read"}
    assert unmarked(prefilled["messages"][-1]["content"]) == [{"type": "text", "text": "The answer is"}]
    assert "thinking" not in {*forced, *prefilled}
    assert shaped["output_config"] == {"format": {"type": "json_schema", "schema": SCHEMA}}


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (chat(tools=[READ], tool_choice="required"), "forced to call a tool"),
        (responses(tools=[SHELL], tool_choice={"type": "function", "name": "exec_command"}), "forced"),
        (chat(messages=PREFILLED), "prefill"),
    ],
)
async def test_what_a_claude_cannot_do_is_named_and_not_sent(provider, request_, cause):
    async with pool(provider.entry("claude", LATEST)) as claude:
        with pytest.raises(UntranslatableRequest, match=cause):
            await answer(*claude, request_)
    assert provider.requests == []


async def test_a_prefill_that_is_flagged_as_one_passes_over_a_model_that_would_ignore_the_flag(provider):
    flagged = [*PREFILLED[:-1], {**PREFILLED[-1], "prefix": True}]
    rows = provider.entry("gpt", "openai/gpt-4o"), provider.entry("cheap", "deepseek/deepseek-v4-flash")
    async with pool(*rows) as (upstreams, *entries):
        reply = await upstreams.open_first(entries, chat(messages=flagged))
    [received] = provider.requests
    assert (reply.entry.name, received.body["messages"][-1]["prefix"]) == ("cheap", True)


def test_a_prefill_is_flagged_for_litellms_road_to_bedrock():
    entry = Entry(name="claude", model="bedrock/anthropic.claude-sonnet-4-5-20250929-v1:0")
    sent = prepare(messages(messages=PREFILLED), "chat", entry, Issuers().target(entry, entry, False))
    assert sent.body["messages"][-1]["prefix"] is True


def pinging(before, within):
    start, opening, *rest = AnthropicMessages.events(Say("ok"), {"model": "claude"})
    ping = frame({"type": "ping"}, "ping")
    return Raw([start, *[ping] * before, opening, *[ping] * within, *rest], content_type="text/event-stream")


async def test_pings_outlast_the_timeout_and_reach_the_client(provider):
    provider.script(pinging(before=450, within=30))  # two milliseconds apart, or more
    async with pool(provider.entry("claude", SONNET), timeout_seconds=0.9) as (upstreams, claude):
        content = await drain(await upstreams.open(claude, chat(stream=True)))
    assert b": keep-alive\n\n" in content
    assert read_with_sdk("chat", content).choices[0].message.content == "ok"


async def test_a_stream_that_only_ever_pings_gives_way(provider):
    provider.script(pinging(before=5000, within=0))
    async with pool(provider.entry("claude", SONNET), timeout_seconds=0.1) as claude:
        with pytest.raises(UpstreamTimeout):
            await answer(*claude, chat(stream=True))


@pytest.mark.parametrize(
    "refusal",
    [
        "This response_format type is unavailable now",
        "Invalid schema for response_format 'n': 'required' is required to be supplied.",
    ],
)
async def test_a_schema_that_one_provider_refuses_goes_whole_to_the_next(provider, refusal):
    provider.script(Fail(400, refusal))
    async with pool(provider.entry("cheap", "groq/d"), provider.entry("gpt")) as (upstreams, *entries):
        reply = await upstreams.open_first(entries, chat(response_format=WITH_SCHEMA))
        assert (reply.entry.name, upstreams.is_cooling(entries[0])) == ("gpt", False)
    assert [received.body["response_format"] for received in provider.requests] == [WITH_SCHEMA] * 2

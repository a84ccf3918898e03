"""A history that one provider wrote is valid at the next, worked out from the history alone."""

import json
import re

import pytest

from router.dialects.calls import NO_RESULT
from tests.support.upstream_calls import (
    HELLO,
    SHELL,
    answer,
    chat,
    drain,
    events_in,
    messages,
    pool,
    read_with_sdk,
    responses,
)
from tests.support.upstream_wire import frame
from tests.support.upstreams import Fail, Raw, Say, ToolCall

CLAUDE, HAIKU = "anthropic/claude-sonnet-5-5", "anthropic/claude-haiku-4-5"
DEEPSEEK, GEMINI, CODEX = "deepseek/deepseek-v4-flash", "openai_like/gemini-3-pro", "openai/gpt-5-codex"
STOP = {"role": "user", "content": "Stop."}
GEMINIS = {"google": {"thought_signature": "SEALED"}}


class ChatClient:
    @staticmethod
    def request(history, **fields):
        tool = {"type": "function", "function": {"name": SHELL["name"], "parameters": SHELL["parameters"]}}
        return chat(messages=history, tools=[tool], reasoning_effort="high", **fields)

    @staticmethod
    def call(call_id):
        call = {"id": call_id, "type": "function", "function": {"name": SHELL["name"], "arguments": "{}"}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    @staticmethod
    def result(call_id):
        return {"role": "tool", "tool_call_id": call_id, "content": "done"}

    @staticmethod
    def turn(reply):
        return [reply["choices"][0]["message"]]


class ResponsesClient:
    @staticmethod
    def request(history, **fields):
        return responses(input=history, tools=[SHELL], reasoning={"effort": "high"}, **fields)

    @staticmethod
    def call(call_id):
        return {"type": "function_call", "call_id": call_id, "name": SHELL["name"], "arguments": "{}"}

    @staticmethod
    def result(call_id):
        return {"type": "function_call_output", "call_id": call_id, "output": "done"}

    @staticmethod
    def turn(reply):
        return reply["output"]


class MessagesClient:
    @staticmethod
    def request(history, **fields):
        tool = {"name": SHELL["name"], "input_schema": SHELL["parameters"]}
        return messages(messages=history, tools=[tool], thinking={"type": "adaptive"}, **fields)

    @staticmethod
    def call(call_id):
        call = {"type": "tool_use", "id": call_id, "name": SHELL["name"], "input": {}}
        return {"role": "assistant", "content": [call]}

    @staticmethod
    def result(call_id):
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call_id, "content": "done"}],
        }

    @staticmethod
    def turn(reply):
        return [{"role": "assistant", "content": reply["content"]}]


any_client = pytest.mark.parametrize("client", [ChatClient, ResponsesClient, MessagesClient])
any_provider = pytest.mark.parametrize("model", [CLAUDE, DEEPSEEK, CODEX])


async def ask(provider, model, request):
    """Each call has a process of its own, as it were."""
    async with pool(provider.entry("entry", model)) as restarted:
        return await answer(*restarted, request)


def steps(received):
    """The calls, results and user's texts of a request, in order, as (kind, id or text)."""
    found = []
    for item in received.body.get("messages") or received.body["input"]:
        content = item.get("content")
        for one in [item, *item.get("tool_calls", ()), *(content if isinstance(content, list) else ())]:
            if one.get("type") in ("function", "function_call", "tool_use"):
                found.append(("call", one.get("call_id") or one["id"]))
            elif answered := one.get("tool_call_id") or one.get("tool_use_id") or one.get("call_id"):
                found.append(("result", answered))
            elif item.get("role") == "user" and isinstance(
                text := one.get("text") or one.get("content"), str
            ):
                found.append(("user", text))
    return found


@any_client
@any_provider
async def test_ids_keep_to_the_providers_rules_and_stay_the_same(provider, client, model):
    given = ["fc_" + "a" * 50, "functions.exec:0", "call_0", "call_0", "b" * 300]
    history = [*HELLO, *(step(one) for one in given for step in (client.call, client.result))]
    await ask(provider, model, client.request(history[:5]))
    await ask(provider, model, client.request(history))
    earlier, later = (steps(received)[1:] for received in provider.requests)
    ids = [one for _, one in later[::2]]
    assert later == [(kind, one) for one in ids for kind in ("call", "result")]
    assert (len(ids), earlier, ids[2]) == (5, later[:4], "call_0")
    pattern = {CLAUDE: r"[\w-]{1,64}", DEEPSEEK: ".{1,40}", CODEX: ".{1,64}"}[model]
    assert all(re.fullmatch(pattern, one) for one in ids)
    assert len(set(ids)) == (4 if model == CODEX else 5)


@any_client
@any_provider
async def test_an_interrupted_call_gets_a_result_and_a_stray_result_becomes_text(provider, client, model):
    await ask(provider, model, client.request([*HELLO, client.call("a"), STOP]))
    await ask(provider, model, client.request([*HELLO, client.result("a")]))
    interrupted, stray = provider.requests
    assert steps(interrupted) == [("user", "Hello"), ("call", "a"), ("result", "a"), ("user", "Stop.")]
    assert NO_RESULT in interrupted.text
    assert {kind for kind, _ in steps(stray)} == {"user"} and "done" in stray.text


@any_client
@any_provider
async def test_the_users_interruption_keeps_its_place(provider, client, model):
    history = [*HELLO, client.call("a"), STOP, client.call("b"), client.result("b")]
    await ask(provider, model, client.request(history))
    assert [name for _, name in steps(provider.requests[0])] == ["Hello", "a", "a", "Stop.", "b", "b"]


async def test_what_only_the_responses_api_allows_passes_through_and_does_not_block_a_move(provider):
    history = [
        *HELLO,
        {**ResponsesClient.call("a"), "async": True},
        {"type": "function_call_output", "name": "notify", "output": "done"},
        {"type": "current_time_reminder", "id": "t", "current_time": "2026-01-01T00:00:00Z"},
        {"type": "configuration_update", "reasoning": {"effort": "low"}},
    ]
    for model in (CODEX, DEEPSEEK):
        await ask(provider, model, ResponsesClient.request(history))
    own, moved = provider.requests
    assert own.body["input"] == history
    assert (steps(moved)[1:3], moved.body["reasoning_effort"]) == ([("call", "a"), ("result", "a")], "low")


async def test_two_calls_of_one_turn_never_share_an_id(provider):
    turn = {**ChatClient.call("a"), "tool_calls": ChatClient.call("a")["tool_calls"] * 2}
    await ask(provider, "openai/gpt-4o", ChatClient.request([*HELLO, turn, *[ChatClient.result("a")] * 2]))
    first, second, *answered = (one for _, one in steps(provider.requests[0])[1:])
    assert first != second and answered == [first, second]


@any_client
async def test_mistral_gets_a_reply_between_a_result_and_the_user(provider, client):
    history = [*HELLO, client.call("a"), STOP]
    await ask(provider, "openrouter/mistralai/devstral-medium", client.request(history))
    roles = [message["role"] for message in provider.requests[0].body["messages"]]
    assert roles == ["user", "assistant", "tool", "assistant", "user"]


@pytest.mark.parametrize(
    "refusal",
    [
        "thinking is enabled but reasoning_content is missing in assistant tool call message at index 1",
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
    ],
)
async def test_a_server_that_asks_for_reasoning_content_gets_some(provider, refusal):
    provider.script(Fail(400, refusal))
    history = [*HELLO, ChatClient.call("a"), ChatClient.result("a")]
    await ask(provider, "openai/kimi", ChatClient.request(history))
    assert ["reasoning_content" in one.body["messages"][1] for one in provider.requests] == [False, True]


async def test_the_empty_parts_of_another_models_turn_are_left_out(provider):
    thought = {"role": "assistant", "content": None, "tool_calls": []}
    await ask(provider, "openai/gpt-4o", chat(messages=[*HELLO, thought, STOP]))
    [call] = MessagesClient.call("a")["content"]
    blank = {"role": "assistant", "content": [{"type": "text", "text": "\n\n"}, call]}
    await ask(provider, CLAUDE, messages(messages=[*HELLO, blank, MessagesClient.result("a")]))
    assert [received.body["messages"][1] for received in provider.requests] == [
        {"role": "assistant", "content": ""},
        MessagesClient.call("a"),
    ]


async def test_unsigned_thinking_returns_only_to_another_makers_messages_api(provider):
    content = [{"type": "thinking", "thinking": "Hm.", "signature": ""}, {"type": "text", "text": "Hi"}]
    request = messages(messages=[*HELLO, {"role": "assistant", "content": content}, STOP])
    for model in ("anthropic/kimi", CLAUDE):
        await ask(provider, model, request)
    assert [one.body["messages"][1]["content"] for one in provider.requests] == [content, content[1:]]


@any_client
@pytest.mark.parametrize("model", [CLAUDE, DEEPSEEK])
async def test_a_result_moves_up_to_its_call(provider, client, model):
    await ask(provider, model, client.request([*HELLO, client.call("a"), STOP, client.result("a")]))
    assert steps(provider.requests[0])[1:] == [("call", "a"), ("result", "a"), ("user", "Stop.")]


@any_client
async def test_each_provider_of_a_conversation_gets_back_only_its_own_reasoning(provider, client):
    history, models = list(HELLO), [CLAUDE, CODEX, DEEPSEEK]
    for number, model in enumerate(models * 2):
        call = ToolCall(SHELL["name"], {}, f"call_{number}")
        provider.script(Say(tool_calls=[call], reasoning=f"Thought {number}", signature=f"SEALED-{number}"))
        reply = await ask(provider, model, client.request(history, stream=number % 2 == 0))
        history += [*client.turn(reply), client.result(call.id)]
    claude, codex, deepseek = provider.requests[3:]
    seals = [
        set(re.findall(r"SEALED-\d|specroute\.1", json.dumps(one.body))) for one in (claude, codex, deepseek)
    ]
    assert seals == [{"SEALED-0"}, {"SEALED-1"}, set()]
    assert steps(deepseek)[1:] == [(kind, f"call_{n}") for n in range(5) for kind in ("call", "result")]
    turns = [one for one in deepseek.body["messages"] if one["role"] == "assistant"]
    assert all(turn["reasoning_content"] for turn in turns) and turns[2]["reasoning_content"] == "Thought 2"
    assert claude.body["thinking"]["type"] == "adaptive"


async def test_thinking_on_a_budget_waits_for_the_end_of_a_turn_that_another_model_began(provider):
    history = [*HELLO, MessagesClient.call("a"), MessagesClient.result("a")]
    fields = {
        "thinking": {"type": "enabled", "budget_tokens": 2000},
        "context_management": {"edits": [{"type": "clear_thinking_20251015"}]},
    }
    await ask(provider, HAIKU, messages(messages=history, **fields))
    await ask(
        provider, HAIKU, messages(messages=[*history, {"role": "assistant", "content": "Hi"}, STOP], **fields)
    )
    assert [set(fields) & set(received.body) for received in provider.requests] == [set(), set(fields)]


async def test_claude_codes_request_is_fitted_to_an_older_claude_once_it_has_refused(provider):
    provider.script(
        Fail(400, "adaptive thinking is not supported on this model"),
        Fail(400, "This model does not support the effort parameter."),
        Fail(
            400,
            'messages: Unexpected role "system". The Messages API accepts a top-level `system` parameter.',
        ),
    )
    history = [*HELLO, {"role": "system", "content": "Linux", "output_config": {}}]
    request = messages(
        messages=history, system="Hi", thinking={"type": "adaptive"}, output_config={"effort": "low"}
    )
    async with pool(provider.entry("haiku", HAIKU)) as haiku:
        for _ in range(2):
            await answer(*haiku, request)
    fitted = {
        "model": "claude-haiku-4-5",
        "max_tokens": 4096,
        "system": "Hi",
        "messages": [*HELLO, {"role": "user", "content": [{"type": "text", "text": "Linux"}]}],
        "thinking": {"type": "enabled", "budget_tokens": 1024},
    }
    assert [received.body for received in provider.requests[3:]] == [fitted] * 2


@any_client
@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        (CLAUDE, "Invalid `signature` in `thinking` block. The block is bound to a different conversation."),
        (CODEX, "The encrypted content for item rs_1 could not be verified."),
    ],
)
async def test_reasoning_that_a_provider_cannot_verify_is_dropped(provider, client, model, refusal):
    provider.script(Say(tool_calls=[ToolCall(SHELL["name"], {}, "a")], reasoning="Hm.", signature="SEALED"))
    provider.default = lambda received: (
        Fail(400, refusal) if "SEALED" in json.dumps(received.body) else Say("ok")
    )
    reply = await ask(provider, model, client.request(HELLO))
    await ask(provider, model, client.request([*HELLO, *client.turn(reply), client.result("a")]))
    assert len(provider.requests) == 3
    assert steps(provider.requests[2])[1:] == [("call", "a"), ("result", "a")]


def chat_stream(*deltas):
    chunks = [
        {"id": "c", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": one}]}
        for one in deltas
    ]
    chunks[-1]["choices"][0]["finish_reason"] = "stop"
    return Raw(b"".join(map(frame, chunks)) + b"data: [DONE]\n\n", content_type="text/event-stream")


def call_delta(index=0, **fields):
    return {"tool_calls": [{**ChatClient.call("ab"[index])["tool_calls"][0], "index": index, **fields}]}


@any_client
async def test_gemini_gets_its_signature_back_and_a_placeholder_on_other_calls(provider, client):
    provider.script(chat_stream({"role": "assistant"}, call_delta(extra_content=GEMINIS)))
    reply = await ask(provider, GEMINI, client.request(HELLO, stream=True))
    history = [*HELLO, *client.turn(reply), client.result("a"), client.call("b"), client.result("b")]
    for model in (GEMINI, DEEPSEEK):
        await ask(provider, model, client.request(history))
    own, foreign = (turn["tool_calls"][0] for turn in provider.requests[1].body["messages"][1::2])
    assert own["extra_content"] == GEMINIS
    assert foreign["extra_content"] == {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert "signature" not in json.dumps(provider.requests[2].body)


@pytest.mark.parametrize("client", [ResponsesClient, MessagesClient])
async def test_openrouters_details_return_whole_to_models_of_the_same_maker(provider, client):
    detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    pieces = [{"text": "Let me"}, {"text": " see."}, {"signature": "SEALED"}]
    deltas = [{"reasoning": one.get("text"), "reasoning_details": [{**detail, **one}]} for one in pieces]
    provider.script(chat_stream(*deltas, call_delta()))
    claude = "openrouter/anthropic/claude-sonnet-5.5"
    reply = await ask(provider, claude, client.request(HELLO, stream=True))
    for model in (claude, "openrouter/google/gemini-3-pro"):
        await ask(provider, model, client.request([*HELLO, *client.turn(reply), client.result("a")]))
    own, foreign = (received.body["messages"][1]["reasoning_details"] for received in provider.requests[1:])
    assert own == [{**detail, "text": "Let me see.", "signature": "SEALED"}]
    assert [(one["id"], one["data"]) for one in foreign] == [("a", "skip_thought_signature_validator")]


async def test_calls_that_take_turns_reach_a_messages_client_one_after_the_other(provider):
    def more(index, text):
        return {"tool_calls": [{"index": index, "function": {"arguments": text}}]}

    opening = {"name": SHELL["name"], "arguments": '{"cmd":'}
    deltas = (
        call_delta(0, function=opening),
        call_delta(1, function=opening),
        more(1, '"b"}'),
        more(0, '"a"}'),
    )
    provider.script(chat_stream(*deltas))
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        content = await drain(await upstreams.open(entry, MessagesClient.request(HELLO, stream=True)))
    indexes = [event["index"] for event in events_in(content) if "index" in event]
    assert indexes == sorted(indexes)
    assert [block.input for block in read_with_sdk("messages", content).content] == [
        {"cmd": "a"},
        {"cmd": "b"},
    ]

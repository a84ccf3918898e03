"""Responses requests served by an upstream that speaks only chat."""

import json

import pytest
from openai.types.responses import Response

from router.upstream.errors import UntranslatableRequest, UpstreamError
from tests.support.upstream_calls import (
    AGENTS,
    HELLO,
    PATCH,
    SHELL,
    answer,
    drain,
    events_in,
    pool,
    responses,
)
from tests.support.upstream_wire import frame
from tests.support.upstreams import Fail, FakeProvider, Raw, Say, ToolCall

IMAGE = "data:image/png;base64,AAAA"
both_ways = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture
async def ask(provider):
    async with pool(provider.entry("cheap", "groq/cheap")) as (upstreams, entry):
        yield lambda **fields: answer(upstreams, entry, responses(**fields))


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


async def test_a_codex_request_becomes_a_plain_chat_request(provider, ask):
    await ask(
        instructions="Be brief.",
        input=[
            {"type": "additional_tools", "role": "developer", "tools": [AGENTS, SHELL]},
            message("developer", "You may write files."),
            message("user", "Go."),
            message("developer", "The sandbox changed."),
        ],
        tools=[SHELL, PATCH, {"type": "web_search"}],
        tool_choice="auto",
        parallel_tool_calls=False,
        reasoning={"effort": "low", "summary": "auto"},
        include=["reasoning.encrypted_content"],
        store=False,
        max_output_tokens=99,
        text={"format": {"type": "json_schema", "name": "out", "schema": {"type": "object"}}},
        novel=1,
    )
    sent = provider.requests[0].body
    functions = {tool["function"]["name"]: tool["function"] for tool in sent.pop("tools")}
    assert list(functions) == ["exec_command", "apply_patch", "agents__spawn"]
    assert "*** Begin Patch" in functions["apply_patch"]["description"]
    assert functions["apply_patch"]["parameters"]["required"] == ["input"]
    assert sent == {
        "model": "cheap",
        "messages": [
            {"role": "system", "content": "Be brief.\n\nYou may write files."},
            {"role": "user", "content": "Go."},
            {"role": "user", "content": "The sandbox changed."},
        ],
        "tool_choice": "auto",
        "parallel_tool_calls": False,
        "reasoning_effort": "low",
        "max_tokens": 99,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "out", "schema": {"type": "object"}},
        },
        "novel": 1,
    }


@both_ways
async def test_a_turn_with_every_kind_of_tool_makes_the_round_trip(provider, ask, streamed):
    calls = [
        ToolCall("exec_command", {"cmd": "cat a"}),
        ToolCall("apply_patch", {"input": '*** Begin Patch\n+"é"'}),
        ToolCall("agents__spawn", {}),
    ]
    provider.script(Say("Working on it.", calls, reasoning="Let me think.", cached_tokens=4))
    response = await ask(tools=[SHELL, PATCH, AGENTS], stream=streamed)

    parsed = Response.model_validate(response)
    reasoning, _, shell, patch, spawn = parsed.output
    assert (reasoning.summary[0].text, parsed.output_text) == ("Let me think.", "Working on it.")
    assert (shell.type, json.loads(shell.arguments)) == ("function_call", {"cmd": "cat a"})
    assert (patch.type, patch.input) == ("custom_tool_call", '*** Begin Patch\n+"é"')
    assert (spawn.namespace, spawn.name) == ("agents", "spawn")
    assert (parsed.usage.total_tokens, parsed.usage.input_tokens_details.cached_tokens) == (18, 4)

    results = [
        {"type": f"{call.type}_output", "call_id": call.call_id, "output": "done"}
        for call in parsed.output[2:]
    ]
    await ask(tools=[SHELL, PATCH, AGENTS], input=[*HELLO, *response["output"], *results])
    _, turn, *answers = provider.requests[1].body["messages"]
    assert (turn["content"], turn["reasoning_content"]) == ("Working on it.", "Let me think.")
    functions = [call["function"] for call in turn["tool_calls"]]
    assert [ToolCall(function["name"], json.loads(function["arguments"])) for function in functions] == calls
    assert [one["tool_call_id"] for one in answers] == [call["id"] for call in turn["tool_calls"]]


async def test_images_and_cache_marks_survive_and_results_stay_next_to_their_calls(provider, ask):
    mark = {"cache_control": {"type": "ephemeral"}}
    image = {"type": "input_image", "image_url": IMAGE}
    await ask(
        input=[
            {"role": "user", "content": [{"type": "input_text", "text": "Look.", **mark}, image]},
            *[{"type": "function_call", "call_id": name, "name": "view", "arguments": ""} for name in "ab"],
            {"type": "function_call_output", "call_id": "a", "output": [image]},
            message("developer", "Approved."),
            {
                "type": "function_call_output",
                "call_id": "b",
                "output": [{"type": "input_text", "text": "None."}],
            },
        ]
    )
    messages = provider.requests[0].body["messages"]
    picture = {"type": "image_url", "image_url": {"url": IMAGE}}
    assert [one["role"] for one in messages] == ["user", "assistant", "tool", "tool", "user", "user"]
    assert messages[0]["content"] == [{"type": "text", "text": "Look.", **mark}, picture]
    assert [one["content"] for one in messages[3:]] == ["None.", [picture], "Approved."]


async def test_a_name_that_providers_would_refuse_is_mapped_there_and_back(provider, ask):
    namespace = {**AGENTS, "name": "mcp.server/" + "long" * 20}
    provider.script(lambda got: Say(tool_calls=[ToolCall(got.body["tool_choice"]["function"]["name"], {})]))
    choice = {"type": "function", "name": "spawn", "namespace": namespace["name"]}
    (call,) = (await ask(tools=[namespace], tool_choice=choice))["output"]
    name = provider.requests[0].body["tools"][0]["function"]["name"]
    assert len(name) <= 64 and name.isidentifier()
    assert (call["namespace"], call["name"]) == (namespace["name"], "spawn")


async def test_a_model_may_leave_out_the_namespace_or_rename_the_custom_argument(provider, ask):
    provider.script(Say(tool_calls=[ToolCall("spawn", {}), ToolCall("apply_patch", {"patch": "text"})]))
    spawn, patch = (await ask(tools=[AGENTS, PATCH]))["output"]
    assert (spawn["namespace"], patch["input"]) == ("agents", "text")


@pytest.mark.parametrize(
    "calls",
    [
        [(0, "a", "f", '{"n"'), (1, "b", "g", '{"n"'), (0, None, None, ":1}"), (1, None, None, ":2}")],
        [(0, "a", "f", '{"n":1}'), (0, "b", "g", '{"n"'), (0, None, None, ":2}")],
    ],
    ids=["interleaved", "one index for all"],
)
async def test_parallel_calls_stay_apart(provider, ask, calls):
    deltas = [
        {"index": i, "id": id_, "function": {"name": name, "arguments": text}} for i, id_, name, text in calls
    ]
    events = [frame({"choices": [{"delta": {"tool_calls": [delta]}}]}) for delta in deltas]
    events.append(frame({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}))
    provider.script(Raw([*events, b"data: [DONE]\n\n"], content_type="text/event-stream"))
    output = (await ask(stream=True))["output"]
    assert [(call["call_id"], call["arguments"]) for call in output] == [("a", '{"n":1}'), ("b", '{"n":2}')]


async def test_an_answer_cut_short_is_incomplete(provider):
    provider.script(Say("Half an answer", cut_short=True))
    async with pool(provider.entry("cheap", "deepseek/cheap")) as (upstreams, entry):
        events = events_in(await drain(await upstreams.open(entry, responses(stream=True))))
    assert [event["delta"] for event in events if "delta" in event] == ["Half an ", "answer"]
    assert events[-1]["type"] == "response.incomplete"
    assert events[-1]["response"]["incomplete_details"] == {"reason": "max_output_tokens"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id"),
        ({"input": [{"type": "compaction", "encrypted_content": "x"}]}, "compaction"),
        ({"input": [{"role": "user", "content": [{"type": "input_image", "file_id": "f"}]}]}, "input_image"),
        ({"input": [{"type": "function_call", "name": "read", "arguments": "{}"}]}, "call_id"),
        ({"tools": [1]}, "wrong type"),
    ],
)
async def test_what_cannot_be_translated_is_refused_by_name(provider, ask, fields, cause):
    with pytest.raises(UntranslatableRequest, match=cause):
        await ask(**fields)
    assert not provider.requests


@both_ways
async def test_a_server_without_the_endpoint_is_found_out(streamed):
    with FakeProvider(responses=False) as chat_only:
        async with pool(chat_only.entry("local")) as (upstreams, entry):
            response = await answer(upstreams, entry, responses(stream=streamed))
    assert Response.model_validate(response).output_text == "ok"


@pytest.mark.parametrize(
    ("refusal", "next_path"),
    [
        (Fail(404, "Not Found"), "/v1/chat/completions"),
        (Fail(400, "'type' of tool must be 'function'"), "/v1/responses"),
    ],
)
async def test_only_a_missing_endpoint_is_remembered(provider, refusal, next_path):
    provider.script(refusal)
    async with pool(provider.entry("local")) as (upstreams, entry):
        await upstreams.open(entry, responses(tools=[AGENTS]))
        await upstreams.open(entry, responses())
    assert [received.path for received in provider.requests] == [
        "/v1/responses",
        "/v1/chat/completions",
        next_path,
    ]


async def test_an_unknown_model_is_not_taken_for_a_missing_endpoint(provider):
    provider.script(Fail(404, "No such model.", code="model_not_found"))
    async with pool(provider.entry("local")) as (upstreams, entry):
        with pytest.raises(UpstreamError, match="No such model"):
            await upstreams.open(entry, responses())

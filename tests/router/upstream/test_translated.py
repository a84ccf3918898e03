"""Calls through litellm. They share one file because importing it takes seconds."""

import asyncio
import json
import threading

import anthropic
import pytest

from router.checkup import reachability
from router.settings.pool import Entry
from router.upstream import translated
from router.upstream.errors import UntranslatableRequest, UpstreamError, UpstreamUnreachable
from tests.support.upstream_calls import HELLO, answer, chat, drain, messages, pool
from tests.support.upstream_wire import frame
from tests.support.upstreams import Fail, FakeProvider, Raw, Say, ToolCall, refused_api_base

READ = {"type": "function", "function": {"name": "read", "parameters": {"type": "object", "properties": {}}}}
CALLS = [ToolCall("read", {"path": "a"}), ToolCall("read", {"path": "b"})]
both_ways = pytest.mark.parametrize("streamed", [False, True])
MISTRAL, GEMINI = "mistral/mistral-large-latest", "gemini/gemini-3.8-flash"

# litellm filters these warnings about its own code, but pytest resets the filters.
pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier", "ignore:Accessing the .model_")


@pytest.fixture
async def mistral(provider):
    async with pool(provider.entry("mistral", MISTRAL)) as (upstreams, entry):
        yield upstreams, entry


async def test_other_entries_are_served_while_litellm_loads(provider, monkeypatch):
    may_load, load = threading.Event(), translated._load_litellm
    monkeypatch.setattr(translated, "_load_litellm", lambda: may_load.wait(60) and load())
    async with pool(provider.entry("slow", MISTRAL), provider.entry("cheap")) as (upstreams, slow, cheap):
        waiting = asyncio.create_task(upstreams.complete(slow, HELLO))
        assert (await upstreams.complete(cheap, HELLO)).text == "ok"
        assert not waiting.done()
        may_load.set()
        assert (await waiting).text == "ok"


@both_ways
async def test_calls_make_the_round_trip_with_ids_that_the_provider_takes(provider, mistral, streamed):
    provider.script(Say("Reading.", CALLS))
    tools = [{"name": "read", "input_schema": {"type": "object"}}]
    content = (await answer(*mistral, messages(tools=tools, stream=streamed)))["content"]
    assert [ToolCall(block["name"], block["input"]) for block in content[1:]] == CALLS
    results = [
        {"type": "tool_result", "tool_use_id": block["id"], "content": "done"} for block in content[1:]
    ]
    history = [*HELLO, {"role": "assistant", "content": content}, {"role": "user", "content": results}]
    await answer(*mistral, messages(messages=history, tools=tools))
    _, turn, *answers = provider.requests[1].body["messages"]
    ids = [call["id"] for call in turn["tool_calls"]]
    assert ids == [one["tool_call_id"] for one in answers]
    assert [(len(one), one.isalnum()) for one in set(ids)] == [(9, True)] * 2


async def test_a_request_cannot_steer_litellm(provider, mistral, monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "not-for-other-servers")
    with FakeProvider() as other:
        steering = {"api_base": other.api_base, "api_key": "theirs", "mock_response": "made up"}
        assert (await mistral[0].open(mistral[1], chat(**steering))).text == "ok"
        with pytest.raises(UntranslatableRequest, match="MCP"):
            await answer(*mistral, chat(tools=[{"type": "mcp", "server_url": other.api_base}]))
    assert (provider.requests[0].headers["authorization"], other.requests) == ("Bearer none", [])


async def test_faults_keep_their_meaning(provider, mistral):
    provider.script(Fail(429, retry_after=7))
    with pytest.raises(UpstreamError) as caught:
        await answer(*mistral, chat())
    assert (caught.value.status, caught.value.retry_after) == (429, 7)
    async with pool(provider.entry("down", MISTRAL, api_base=refused_api_base())) as down:
        with pytest.raises(UpstreamUnreachable):
            await answer(*down, chat())


async def test_a_stream_that_merely_ends_is_no_answer(provider, mistral):
    provider.script(Say("An answer in several events.", break_after=3, ending="close"))
    stream = await mistral[0].open(mistral[1], chat(stream=True))
    assert b'"stop"' not in await drain(stream)
    assert stream.error.code == "upstream_broken_reply"


async def test_what_litellm_would_drop_is_refused(provider):
    async with pool(provider.entry("local", "ollama/llama2")) as local:
        with pytest.raises(UntranslatableRequest, match="tool_choice"):
            await answer(*local, chat(tools=[READ], tool_choice="required"))
    assert provider.requests == []


def test_doctor_names_a_prefix_that_is_no_provider(provider):
    rows = [
        provider.entry("local", "Qwen/Qwen3-Coder"),
        provider.entry("claude", "anthropic/claude-unlisted"),
    ]
    [check] = [check for row in rows for check in reachability(Entry(**row))]
    assert (check.subject, check.status) == ("local", "problem")
    assert 'model = "openai/Qwen/Qwen3-Coder"' in check.detail


@pytest.mark.parametrize(
    "part",
    [
        lambda url: {"type": "image_url", "image_url": {"url": url}},
        lambda url: {"type": "image_url", "image_url": url},
        lambda url: {"type": "file", "file": {"file_id": url}},
        lambda url: {"type": "document", "source": {"type": "url", "url": url}},
    ],
)
async def test_an_address_in_a_request_is_left_to_a_provider_that_fetches_it_itself(provider, part):
    request = chat(messages=[{"role": "user", "content": [part(f"{provider.api_base}/cat.png")]}])
    async with pool(provider.entry("gemini", GEMINI), provider.entry("gpt")) as (upstreams, gemini, gpt):
        with pytest.raises(UntranslatableRequest, match="only inline"):
            await upstreams.open(gemini, request)
        assert (await upstreams.open_first([gemini, gpt], request)).entry is gpt


def from_gemini(parts, reason, streamed):
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
    counts = {"promptTokenCount": 5, "candidatesTokenCount": 1, "totalTokenCount": 6}
    reply = {"candidates": [candidate], "usageMetadata": counts}
    return (
        Raw(frame(reply), content_type="text/event-stream") if streamed else Raw(json.dumps(reply).encode())
    )


async def test_gemini_gets_its_highest_effort_and_an_inline_image(provider):
    provider.script(from_gemini([{"text": "A cat."}], "STOP", False))
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asked = [{"role": "user", "content": [{"type": "text", "text": "From https://example.com"}, image]}]
    async with pool(provider.entry("gemini", GEMINI)) as gemini:
        await answer(*gemini, chat(messages=asked, reasoning_effort="xhigh"))
    assert provider.requests[0].body["generationConfig"]["thinkingConfig"]["thinkingLevel"] == "high"


@both_ways
@pytest.mark.parametrize("parts", [[], [{"text": "I will read it."}]])
async def test_geminis_malformed_call_is_a_failure(provider, streamed, parts):
    provider.default = from_gemini(parts, "MALFORMED_FUNCTION_CALL", streamed)
    async with pool(provider.entry("gemini", GEMINI)) as gemini:
        with pytest.raises((UpstreamError, anthropic.APIError), match="MALFORMED_FUNCTION_CALL"):
            await answer(*gemini, messages(stream=streamed))


@both_ways
async def test_geminis_full_context_is_named_as_one(provider, streamed):
    words = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
    provider.script(Raw(json.dumps({"error": {"code": 400, "message": words}}).encode(), 400))
    async with pool(provider.entry("gemini", GEMINI)) as gemini:
        with pytest.raises(UpstreamError) as caught:
            await answer(*gemini, chat(stream=streamed))
    assert (caught.value.status, caught.value.code) == (400, "context_length_exceeded")

import asyncio
import copy
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from router.dialects.sse import DONE, EventAligner
from router.dialects.usage import Usage
from router.settings.pool import Entry
from router.upstream.endpoints import base_url, outbound_proxy
from router.upstream.errors import MissingKey, UntranslatableRequest
from tests.support.needs import ROOT
from tests.support.upstream_calls import (
    AGENTS,
    HELLO,
    PATCH,
    chat,
    drain,
    events_in,
    pool,
    read_with_sdk,
    responses,
)
from tests.support.upstream_wire import OpenAIChat, OpenAIResponses
from tests.support.upstreams import FakeProvider, Raw, Say, ToolCall

ANSWER = Say(
    "Two calls.", [ToolCall("read", {"path": "a"}), ToolCall("read", {"path": "b"})], reasoning="Hm."
)
WITH_USAGE = {"stream": True, "stream_options": {"include_usage": True}}


def sse(content):
    return Raw(content, content_type="text/event-stream")


async def test_a_reply_keeps_its_bytes(provider):
    content = b'{ "choices": [{"message": {"content": "\\u00e9"}}], "x": 1.50, "usage": {"prompt_tokens": 3}}'
    provider.script(Raw(content, headers={"x-request-id": "req_9", "set-cookie": "a=b"}))
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        reply = await upstreams.open(entry, chat())
    assert (reply.content, reply.text, reply.usage) == (content, "é", Usage(3))
    assert reply.headers == {"x-request-id": "req_9"}


@pytest.mark.parametrize(("make", "wire"), [(chat, OpenAIChat), (responses, OpenAIResponses)])
async def test_a_stream_keeps_its_bytes_and_yields_its_usage(provider, make, wire):
    provider.script(ANSWER)
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        stream = await upstreams.open(entry, make(**WITH_USAGE))
        assert await drain(stream) == b"".join(wire.events(ANSWER, provider.requests[0].body))
    assert (stream.usage, stream.error) == (Usage(11, 7), None)
    assert stream.cost_usd == pytest.approx((11 * 1 + 7 * 2) / 1e6)


async def test_a_chat_request_changes_only_in_its_model(provider):
    parts = [
        {"type": "text", "text": "an emoji: 😀", "cache_control": {"type": "ephemeral"}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    ]
    messages = [
        {"role": "user", "content": parts},
        {
            "role": "assistant",
            "content": "",
            "reasoning_content": "Hm",
            "reasoning_details": [{"text": "Hm"}],
        },
    ]
    request = chat(messages=messages, novel={"seed": 2**70}, temperature=0, max_tokens=9)
    before = copy.deepcopy(request.body)
    async with pool(provider.entry("cheap", "openai/org/small")) as (upstreams, entry):
        await upstreams.open(entry, request)
    assert provider.requests[0].body == {**before, "model": "org/small"}
    assert request.body == before


async def test_a_responses_request_changes_only_in_its_model(provider):
    items = [{"type": "additional_tools", "role": "developer", "tools": [AGENTS]}, *HELLO]
    request = responses(input=items, tools=[PATCH], store=False, prompt_cache_key="k", novel=1)
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        await upstreams.open(entry, request)
    assert provider.requests[0].path == "/v1/responses"
    assert provider.requests[0].body == {**request.body, "model": "cheap"}


async def test_usage_is_hidden_from_a_client_that_did_not_ask(provider):
    provider.script(Say('error "prompt_tokens" [DONE]'))
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        stream = await upstreams.open(entry, chat(stream=True))
        content = await drain(stream)
    assert all(event["choices"] for event in events_in(content))
    assert read_with_sdk("chat", content).choices[0].message.content == 'error "prompt_tokens" [DONE]'
    assert stream.usage == Usage(11, 7)


async def test_events_are_passed_on_as_they_arrive(provider):
    gate = threading.Event()
    provider.script(Say("At once.Later.", gate=gate))
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        chunks = aiter(await upstreams.open(entry, chat(stream=True)))
        assert b"At once." in await anext(chunks)
        gate.set()
        assert b"Later." in b"".join([chunk async for chunk in chunks])


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
async def test_events_split_across_packets_come_out_whole(provider, line_end):
    content = b"".join(OpenAIChat.events(ANSWER, {"model": "m", **WITH_USAGE})).replace(b"\n", line_end)
    provider.script(sse([content[start : start + 97] for start in range(0, len(content), 97)]))
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        stream = await upstreams.open(entry, chat(**WITH_USAGE))
        chunks = [chunk async for chunk in stream]
    assert b"".join(chunks) == content
    assert all(chunk.endswith(line_end * 2) for chunk in chunks)
    assert stream.usage == Usage(11, 7)


@given(
    st.lists(st.sampled_from([b"data: 1\n\n", b"event: e\r\ndata: 2\r\n\r\n", b": c\n\n"])),
    st.integers(1, 30),
)
def test_the_aligner_loses_nothing_wherever_packets_end(events, size):
    content, aligner = b"".join(events), EventAligner()
    chunks = [aligner.feed(content[start : start + size]) for start in range(0, len(content), size)]
    assert b"".join(chunks) == content
    assert all(chunk.endswith((b"\n\n", b"\r\n\r\n")) for chunk in chunks if chunk)


@pytest.mark.parametrize("ending", [b"", b"data: [DONE]", b"data: [DONE]\n"])
async def test_a_finished_answer_with_a_sloppy_ending_is_no_fault(provider, ending):
    provider.script(sse(b"".join(OpenAIChat.events(Say("Hi"), {"model": "m"})[:-1]) + ending))
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        stream = await upstreams.open(entry, chat(stream=True))
        content = await drain(stream)
    assert stream.error is None
    assert content.endswith(DONE)


async def test_a_server_that_ignores_stream_still_gives_the_client_one(provider):
    provider.script(
        Raw(b'{"id": "c", "choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 3}}')
    )
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        stream = await upstreams.open(entry, chat(stream=True))
        assert read_with_sdk("chat", await drain(stream)).choices[0].message.content == "Hi"
    assert stream.usage == Usage(3)


async def test_connections_are_reused(provider):
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        await upstreams.open(entry, chat())
        await drain(await upstreams.open(entry, chat(stream=True)))
        await upstreams.open(entry, chat())
    assert len({received.client_port for received in provider.requests}) == 1


async def test_more_streams_than_aiohttps_default_limit_stay_open_and_apart(provider):
    gate = threading.Event()
    provider.default = lambda received: Say(received.text, gate=gate)
    requests = [chat(stream=True, messages=[{"role": "user", "content": f"n{n}"}]) for n in range(120)]
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        streams = await asyncio.gather(*(upstreams.open(entry, request) for request in requests))
        gate.set()
        texts = [events_in(await drain(stream))[1]["choices"][0]["delta"]["content"] for stream in streams]
    assert texts == [f"n{n}" for n in range(120)]


async def test_only_the_entry_sets_the_address_and_the_key(provider, monkeypatch):
    monkeypatch.setenv("OWN_KEY", " own-secret\n")
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-local-servers")
    rows = provider.entry("keyed", api_key_env="OWN_KEY"), provider.entry("keyless")
    with FakeProvider() as other:
        request = chat(
            api_base=other.api_base, api_key="theirs", extra_headers={"a": "b"}, aws_region_name="x"
        )
        async with pool(*rows) as (upstreams, *entries):
            for entry in entries:
                await upstreams.open(entry, request)
    assert [received.headers.get("Authorization") for received in provider.requests] == [
        "Bearer own-secret",
        None,
    ]
    assert set(provider.requests[0].body) == {"model", "messages"}
    assert not other.requests


@pytest.mark.parametrize("value", ["", "two\nlines"])
async def test_a_missing_or_mangled_key_names_its_variable(provider, monkeypatch, value):
    monkeypatch.setenv("OWN_KEY", value)
    async with pool(provider.entry("keyed", api_key_env="OWN_KEY")) as (upstreams, entry):
        with pytest.raises(MissingKey, match="OWN_KEY"):
            await upstreams.open(entry, chat())
    assert not provider.requests


@pytest.mark.parametrize(
    "request_", [chat(messages=[1]), chat(stream=True, stream_options=3), responses(input=[3])]
)
async def test_a_misshapen_request_is_a_400(provider, request_):
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        with pytest.raises(UntranslatableRequest, match="wrong type"):
            await upstreams.open(entry, request_)


def test_which_entries_pass_through():
    def address(model):
        return base_url(Entry(name="e", model=model))

    assert address("gpt-4o") == address("openai/gpt-4o") == "https://api.openai.com/v1"
    assert address("deepseek/deepseek-chat") == "https://api.deepseek.com/v1"
    assert address("anthropic/claude-sonnet-4-5") == "https://api.anthropic.com/v1"
    assert address("gemini/gemini-3") is address("azure/gpt-4o") is None


def test_the_environments_proxy_is_used_except_for_loopback_and_no_proxy(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", "inside.test")
    assert outbound_proxy("https://models.test/v1") == "http://127.0.0.1:3128"
    assert outbound_proxy("https://inside.test/v1") is outbound_proxy("https://127.0.0.1:1/v1") is None


def test_an_openai_compatible_pool_never_imports_litellm(provider):
    script = f"""
import asyncio, sys
from router.settings.config import Config
from router.upstream.upstreams import Upstreams
from router.upstream.request import Request

async def main():
    config = Config(models=[{provider.entry("cheap", "deepseek/cheap")!r}])
    [entry] = config.models
    async with Upstreams(config) as upstreams:
        print((await upstreams.call(entry, Request("responses", {{"input": "Hello"}}), entry)).text)

asyncio.run(main())
print("litellm" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["ok", "False"]


async def test_half_an_emoji_in_a_programs_own_text_is_replaced(provider):
    async with pool(provider.entry("cheap")) as (upstreams, entry):
        await upstreams.complete(entry, [{"role": "user", "content": "cut \ud83d"}])
    assert provider.requests[0].text == "cut \ufffd"

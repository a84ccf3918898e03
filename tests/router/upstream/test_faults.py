import asyncio
import json
import threading
import time
from email.utils import formatdate

import openai
import pytest

from router.upstream import passthrough
from router.upstream import stream as stream_module
from router.upstream.errors import BrokenReply, UpstreamError, UpstreamTimeout, UpstreamUnreachable
from tests.support.upstream_calls import chat, drain, events_in, happens, pool, read_with_sdk, responses
from tests.support.upstream_wire import OpenAIChat
from tests.support.upstreams import Fail, FakeProvider, Hang, Raw, Say, refused_api_base

KEY = "own-secret-0123456789"
LONG = "A long answer that takes several events."
# The last one has no Responses API, so its replies are translated.
EVERY_PATH = [(chat, "openai/first"), (responses, "openai/first"), (responses, "deepseek/first")]


def status_behind(code):
    return BrokenReply.status if code == BrokenReply.code else int(code.removeprefix("upstream_"))


def two(provider, **first):
    return provider.entry("first", **first), provider.entry("second")


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("make", "model"), EVERY_PATH)
@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (Fail(429, retry_after=60), 429),
        (Fail(500), 500),
        (Fail(529), 503),
        (Raw(b"<h1>Bad gateway</h1>", 502, "text/html"), 502),
        (Raw(b"<h1>Sign in</h1>", 200, "text/html"), 502),
        (Raw(b'{"choices": []}'), 502),
        (Raw(b'{"error": {"message": "Busy", "code": 429}}'), 429),
    ],
)
async def test_a_failing_entry_gives_way_and_cools_down(provider, make, model, streamed, fault, status):
    provider.script(fault, model="first")
    failures = []
    async with pool(*two(provider, model=model)) as (upstreams, *entries):
        for _ in range(2):
            reply = await upstreams.open_first(entries, make(stream=streamed), failures.append)
            assert reply.entry.name == "second"
            assert b"ok" in (await drain(reply) if streamed else reply.content)
    assert [received.model for received in provider.requests] == ["first", "second", "second"]
    assert [(failure.entry, status_behind(failure.error)) for failure in failures] == [("first", status)]


@pytest.mark.parametrize(("make", "model"), EVERY_PATH)
@pytest.mark.parametrize("ending", ["drop", "close", "error"])
async def test_a_stream_that_fails_before_its_first_event_gives_way(provider, make, model, ending):
    provider.script(Say(LONG, break_after=0, ending=ending), model="first")
    async with pool(*two(provider, model=model)) as (upstreams, *entries):
        stream = await upstreams.open_first(entries, make(stream=True))
        await drain(stream)
    assert (stream.entry.name, stream.error) == ("second", None)


@pytest.mark.parametrize(
    ("streamed", "fault"),
    [
        (False, Hang()),
        (True, Say(break_after=0, ending="hang")),
        (True, Raw([b": still here\n\n"] * 20_000, content_type="text/event-stream")),
    ],
)
async def test_silence_times_out(provider, streamed, fault):
    provider.script(fault)
    async with pool(provider.entry("first"), timeout_seconds=0.3) as (upstreams, entry):
        with pytest.raises(UpstreamTimeout) as caught:
            await upstreams.open(entry, chat(stream=streamed))
        assert (caught.value.status, upstreams.is_cooling(entry)) == (504, True)


async def test_a_timeout_gives_way_and_closes_the_call(provider):
    provider.script(Hang(), model="first")
    async with pool(*two(provider), timeout_seconds=2) as (upstreams, *entries):
        assert (await upstreams.open_first(entries, chat())).entry.name == "second"
        assert await happens(provider.requests[0].disconnected)


async def test_a_refused_connection_gives_way(provider):
    async with pool(*two(provider, api_base=refused_api_base())) as (upstreams, first, second):
        assert (await upstreams.open_first([first, second], chat())).entry is second
        with pytest.raises(UpstreamUnreachable, match=r"first: cannot connect to 127\.0\.0\.1.*refused"):
            await upstreams.open(first, chat())


@pytest.mark.parametrize(("status", "kind"), [(400, "invalid_request_error"), (401, "authentication_error")])
async def test_a_refused_request_is_reported_rather_than_retried(provider, status, kind):
    provider.script(Fail(status, "No.", param="messages", code="nope"))
    async with pool(*two(provider)) as (upstreams, *entries):
        with pytest.raises(UpstreamError, match=r"first: No\.") as caught:
            await upstreams.open_first(entries, chat())
        assert not upstreams.is_cooling(entries[0])
    error = caught.value.to_json()["error"]
    assert (caught.value.status, error["type"], error["param"], error["code"]) == (
        status,
        kind,
        "messages",
        "nope",
    )
    assert len(provider.requests) == 1


async def test_when_all_fail_the_chosen_entrys_error_is_raised_and_all_are_tried_again(provider):
    provider.script(Fail(429, retry_after=7), Fail(500))
    async with pool(*two(provider)) as (upstreams, *entries):
        with pytest.raises(UpstreamError) as caught:
            await upstreams.open_first(entries, chat())
        assert (caught.value.status, caught.value.headers) == (429, {"retry-after": "7"})
        assert (await upstreams.open_first(entries, chat())).text == "ok"


async def test_a_cooling_entry_is_the_last_resort(provider):
    provider.script(Fail(500), model="first")
    provider.script(Fail(401), model="second")
    async with pool(*two(provider)) as (upstreams, *entries):
        with pytest.raises(UpstreamError):
            await upstreams.open(entries[0], chat())
        assert (await upstreams.open_first(entries, chat())).entry.name == "first"
    assert [received.model for received in provider.requests] == ["first", "second", "first"]


@pytest.mark.parametrize(
    ("retry_after", "still_cooling"),
    [(None, False), ("soon", False), ("nan", False), (600, True), (formatdate(time.time() + 7200), True)],
    ids=["absent", "word", "nan", "seconds", "date"],
)
async def test_retry_after_sets_the_length_of_the_cool_down(provider, retry_after, still_cooling):
    provider.script(Fail(429, retry_after=retry_after))
    async with pool(provider.entry("first"), cooldown_seconds=0.01) as (upstreams, entry):
        with pytest.raises(UpstreamError):
            await upstreams.open(entry, chat())
        await asyncio.sleep(0.05)
        assert upstreams.is_cooling(entry) is still_cooling


@pytest.mark.parametrize(("make", "model"), EVERY_PATH)
@pytest.mark.parametrize("ending", ["drop", "close", "error"])
async def test_a_stream_that_breaks_ends_in_an_error(provider, make, model, ending):
    opened = threading.Event()
    provider.script(Say(LONG, break_after=5, ending=ending, ending_gate=opened))
    request = make(stream=True)
    async with pool(*two(provider, model=model)) as (upstreams, *entries):
        stream = await upstreams.open_first(entries, request)
        opened.set()
        content = await drain(stream)
        assert upstreams.is_cooling(entries[0])
    assert b"[DONE]" not in content and b"response.completed" not in content
    assert (stream.usage, stream.error.status) == (None, 502)
    assert stream.cost_usd > 0
    with pytest.raises(openai.APIError, match="first: "):
        read_with_sdk(request.api, content)
    if request.api == "responses":
        events = events_in(content)
        assert events[-1]["type"] == "response.failed"
        assert events[-1]["response"]["id"] == events[0]["response"]["id"]
        assert [event["sequence_number"] for event in events] == list(range(len(events)))


async def test_a_stream_that_stalls_ends_in_a_timeout(provider):
    provider.script(Say(LONG, break_after=2, ending="hang"))
    async with pool(provider.entry("first"), timeout_seconds=2) as (upstreams, entry):
        content = await drain(await upstreams.open(entry, chat(stream=True)))
    assert events_in(content)[-1]["error"]["code"] == "upstream_timeout"


@pytest.mark.parametrize(
    "rest",
    [
        b'data: {"choices": [{"del',
        OpenAIChat.stream_error("No.") + b"data: [DONE]\n\n",
        b'error: {"message": "No."}\n\ndata: [DONE]\n\n',
        b"event: error\ndata: No.\n\ndata: [DONE]\n\n",
    ],
)
async def test_neither_half_an_event_nor_a_done_after_an_error_reaches_the_client(provider, rest):
    opening = OpenAIChat.events(Say(LONG), {"model": "m"})[1]
    provider.script(Raw([opening, *[b": wait\n\n"] * 100, rest], content_type="text/event-stream"))
    async with pool(provider.entry("first")) as (upstreams, entry):
        content = await drain(await upstreams.open(entry, chat(stream=True)))
    assert ["error" in event for event in events_in(content)] == [False, True]
    assert b"[DONE]" not in content


@pytest.mark.parametrize("fault", [Hang(), Say(break_after=0, ending="hang")])
async def test_cancelling_before_the_first_token_closes_the_call(provider, fault):
    provider.script(fault)
    async with pool(*two(provider)) as (upstreams, *entries):
        call = asyncio.create_task(upstreams.open_first(entries, chat(stream=True)))
        await asyncio.to_thread(provider.wait_for_requests, 1)
        call.cancel()
        assert await happens(provider.requests[0].disconnected)
        assert not upstreams.is_cooling(entries[0])
    assert len(provider.requests) == 1


async def test_closing_a_stream_closes_the_call(provider):
    provider.script(Say(LONG, break_after=2, ending="hang"))
    async with pool(provider.entry("first")) as (upstreams, entry):
        await (await upstreams.open(entry, chat(stream=True))).aclose()
        assert await happens(provider.requests[0].disconnected)


@pytest.mark.parametrize(
    "fault",
    [
        Fail(401, f"Incorrect API key provided: {KEY}."),
        Fail(401, "Incorrect API key provided: own-secr*********6789."),
        Fail(400, "x" * 1990 + KEY),
        Raw(f"Authorization: Bearer {KEY}".encode(), 500, "text/plain"),
        Raw(OpenAIChat.stream_error(f"Bad key {KEY}"), content_type="text/event-stream"),
    ],
)
async def test_no_part_of_a_key_is_in_an_error(provider, monkeypatch, fault):
    monkeypatch.setenv("OWN_KEY", KEY)
    provider.script(fault)
    async with pool(provider.entry("first", api_key_env="OWN_KEY")) as (upstreams, entry):
        with pytest.raises(UpstreamError, match=r"\[key\]") as caught:
            await upstreams.open(entry, chat(stream=True))
    assert "own-secr" not in repr(caught.value.to_json())


async def test_a_redirect_is_not_followed(provider):
    with FakeProvider() as other:
        provider.script(Raw(b"", 307, headers={"Location": f"{other.api_base}/chat/completions"}))
        async with pool(provider.entry("first")) as (upstreams, entry):
            with pytest.raises(BrokenReply, match="api_base"):
                await upstreams.open(entry, chat())
    assert not other.requests


@pytest.mark.parametrize("streamed", [False, True])
async def test_an_endless_reply_is_cut_off(provider, monkeypatch, streamed):
    for module in (passthrough, stream_module):
        monkeypatch.setattr(module, "MAX_REPLY_BYTES", 2**20)
    provider.script(Raw([b"x" * 2**19] * 4, content_type="text/event-stream"))
    async with pool(provider.entry("first")) as (upstreams, entry):
        with pytest.raises(BrokenReply, match="larger than 1 MiB"):
            await upstreams.open(entry, chat(stream=streamed))


@pytest.mark.parametrize("break_after", [None, 3])
async def test_a_stream_is_finished_only_with_its_last_bytes(provider, break_after):
    provider.script(Say(LONG, chunk_delay=0.01, break_after=break_after, ending="error"))
    async with pool(provider.entry("first")) as (upstreams, entry):
        stream = await upstreams.open(entry, chat(stream=True))
        *earlier, last = [stream.finished async for _ in stream]
    assert last and not any(earlier)


def anthropic_error(kind, message, status):
    return Raw(json.dumps({"type": "error", "error": {"type": kind, "message": message}}).encode(), status)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("model", ["openai/first", "anthropic/first"])
@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (Fail(402, "Insufficient Balance"), "no_credit"),
        (Fail(400, "Your credit balance is too low to access the Anthropic API."), "no_credit"),
        (Fail(400, "You have reached your specified workspace API usage limits."), "no_credit"),
        (anthropic_error("billing_error", "See Plans & Billing.", 400), "no_credit"),
        (Fail(403, "Key limit exceeded (total limit)."), "no_credit"),
        (anthropic_error("not_found_error", "model: first", 404), "no_such_model"),
        (Fail(410, "Gone."), "no_such_model"),
        (Fail(400, "Model Not Exist"), "no_such_model"),
        (Fail(400, "first is not a valid model ID"), "no_such_model"),
    ],
)
async def test_an_empty_account_or_a_retired_model_gives_way(provider, caplog, model, streamed, fault, why):
    provider.script(fault, model="first")
    async with pool(*two(provider, model=model)) as (upstreams, *entries):
        reply = await upstreams.open_first(entries, chat(stream=streamed))
        assert b"ok" in (await drain(reply) if streamed else reply.content)
        assert upstreams.is_cooling(entries[0])
    assert f"falling back from first to second: upstream_{why}" in caplog.text


@pytest.mark.parametrize(
    "fault",
    [
        Fail(401, "Invalid key, or insufficient credits."),
        Fail(404, "Item with id 'rs_1' not found."),
        Fail(400, f"Cannot read this message: {'word ' * 50} my credit balance is too low"),
    ],
)
async def test_what_only_resembles_those_is_reported(provider, fault):
    provider.script(fault)
    async with pool(*two(provider)) as (upstreams, *entries):
        with pytest.raises(UpstreamError) as caught:
            await upstreams.open_first(entries, responses())
    assert (caught.value.status, len(provider.requests)) == (fault.status, 1)


FAILED_CHOICES = [
    {"error": {"code": 502, "message": "The provider went away."}, "finish_reason": None},
    {"finish_reason": "error"},
    {"finish_reason": "insufficient_system_resource"},
]


def failed_chunk(choice):
    usage = {"prompt_tokens": 1000, "completion_tokens": 1}
    return json.dumps({"choices": [{"delta": {}, "message": {"content": "Half"}, **choice}], "usage": usage})


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("choice", FAILED_CHOICES)
async def test_a_choice_that_failed_gives_way_and_is_charged(provider, streamed, choice):
    events = Raw(f"data: {failed_chunk(choice)}\n\ndata: [DONE]\n\n".encode(), 200, "text/event-stream")
    provider.script(events if streamed else Raw(failed_chunk(choice).encode()), model="first")
    failures = []
    async with pool(*two(provider)) as (upstreams, *entries):
        reply = await upstreams.open_first(entries, chat(stream=streamed), failures.append)
        assert b"ok" in (await drain(reply) if streamed else reply.content)
    assert [(each.error, each.cost_usd) for each in failures] == [("upstream_502", pytest.approx(1002e-6))]


@pytest.mark.parametrize("make", [chat, responses])
@pytest.mark.parametrize("choice", FAILED_CHOICES)
async def test_a_choice_that_fails_later_ends_the_stream_in_an_error(provider, make, choice):
    opening = b"".join(OpenAIChat.events(Say(LONG), {"model": "m"})[:3])
    ending = f"data: {failed_chunk(choice)}\n\ndata: [DONE]\n\n".encode()
    provider.script(Raw([opening, ending], content_type="text/event-stream"))
    async with pool(provider.entry("first", "deepseek/first")) as (upstreams, entry):
        content = await drain(await upstreams.open(entry, make(stream=True)))
    assert b"[DONE]" not in content and b"response.completed" not in content
    with pytest.raises(openai.APIError, match="first: "):
        read_with_sdk(make().api, content)

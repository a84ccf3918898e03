"""Upstreams that misbehave, clients that leave, and shutting down."""

import socket
import threading

import openai
import pytest

from tests.proxy.helpers import HELLO, logged, metric, pool, recorded, send, streamed_text
from tests.support.server import serve, toml, wait_for
from tests.support.upstreams import Fail, Hang, Say, refused_api_base

CHAT = "/v1/chat/completions"
STREAM = HELLO | {"stream": True}


@pytest.fixture(scope="module")
def impatient(provider, tmp_path_factory):
    """Its entries recover at once, unless a provider asks for time."""
    routing = {"timeout_seconds": 2, "cooldown_seconds": 1e-6}
    config = toml(*pool(provider), routing=routing, ledger={"flush_seconds": 0.05})
    with serve(tmp_path_factory.mktemp("impatient"), config) as server:
        yield server


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (Fail(500), "upstream_500"),
        (Fail(429, retry_after=0), "upstream_429"),
        (Hang(), "upstream_timeout"),
        (Say("lost", break_after=0), "upstream_broken_reply"),
    ],
)
def test_a_fault_before_the_first_byte_falls_back(impatient, upstream, fault, code):
    upstream.script(fault, Say("rescued"))

    stream = impatient.client().chat.completions.create(**STREAM)

    assert streamed_text(stream) == "rescued"
    assert stream.response.headers["x-specroute-model"] == "strong"
    decision = recorded(impatient, stream.response.headers["x-specroute-decision"], attempts=2)
    assert [(attempt.entry, attempt.error) for attempt in decision.attempts] == [
        ("cheap", code),
        ("strong", None),
    ]
    assert f"failed_calls=cheap:{code}" in logged(impatient, decision.id)


def test_when_every_entry_fails_the_client_gets_the_chosen_ones_error(impatient, upstream):
    upstream.script(Fail(429, "Slow down.", retry_after=0), Fail(500))
    with pytest.raises(openai.RateLimitError, match="Slow down") as refusal:
        impatient.client().chat.completions.create(**STREAM)
    assert refusal.value.response.headers["retry-after"] == "0"


@pytest.mark.parametrize("ending", ["drop", "close", "error", "hang"])
def test_a_broken_stream_ends_in_an_error(impatient, upstream, ending):
    begun = threading.Event()
    upstream.script(Say("one two three four", break_after=2, ending=ending, ending_gate=begun))
    stream = impatient.client().chat.completions.create(**STREAM)
    begun.set()

    with pytest.raises(openai.APIError, match="cheap"):
        streamed_text(stream)
    assert len(upstream.requests) == 1
    assert recorded(impatient, stream.response.headers["x-specroute-decision"]).attempts[0].verdict == "error"


def test_a_broken_responses_stream_ends_in_a_failed_response(impatient, upstream):
    upstream.script(Say("one two three four", break_after=4, ending="close"))
    events = impatient.request("/v1/responses", {"model": "auto", "input": "Say hello.", "stream": True}).text
    assert "response.failed" in events.rstrip().split("\n\n")[-1]
    assert "response.completed" not in events


def test_entries_that_refuse_or_ask_for_time_cool_down(upstream, tmp_path):
    config = toml(upstream.entry("down", api_base=refused_api_base()), *pool(upstream))
    upstream.script(Fail(429, retry_after=600), model="cheap")
    with serve(tmp_path, config + toml(routing={"cooldown_seconds": 600})) as server:
        assert [server.request(CHAT, HELLO).headers["x-specroute-model"] for _ in range(3)] == ["strong"] * 3
        assert metric(server, "calls_total", verdict="error") == 2
    assert [received.model for received in upstream.requests] == ["cheap", "strong", "strong", "strong"]


@pytest.mark.parametrize("request_body", [HELLO, STREAM])
def test_leaving_before_the_first_token_cancels_the_call(server, upstream, request_body):
    left_before = metric(server, "requests_total", status="499")
    upstream.script(Hang())
    connection = send(server, request_body)
    [received] = upstream.wait_for_requests(1)

    connection.close()

    assert received.disconnected.wait(60)
    wait_for(lambda: metric(server, "requests_total", status="499") == left_before + 1)
    assert len(upstream.requests) == 1


def test_leaving_in_mid_stream_cancels_the_call_and_still_counts_its_cost(server, client, upstream):
    upstream.script(Say("one two three", break_after=2, ending="hang"))
    with client.chat.completions.create(**STREAM) as stream:
        next(stream)

    assert upstream.requests[0].disconnected.wait(60)
    [attempt] = recorded(server, stream.response.headers["x-specroute-decision"]).attempts
    assert (attempt.verdict, attempt.error) == ("error", "cancelled")
    assert attempt.cost_usd > 0


def test_hanging_up_after_the_last_event_is_not_leaving(server, client, upstream):
    # The provider sends every event, [DONE] too, and then keeps its connection open.
    upstream.script(Say("all of it", break_after=1000, ending="hang"))
    with client.chat.completions.create(**STREAM) as stream:
        assert streamed_text(stream) == "all of it"

    decision = recorded(server, stream.response.headers["x-specroute-decision"])
    assert decision.attempts[0].error is None
    assert "status=200" in logged(server, decision.id)


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_sigterm_lets_open_requests_finish_and_flushes_the_ledger(upstream, tmp_path):
    gate = threading.Event()
    upstream.default = Say("the whole answer", gate=gate)
    with serve(tmp_path, toml(*pool(upstream), ledger={"flush_seconds": 600})) as server:
        stream = server.client().chat.completions.create(**STREAM)
        unstreamed = send(server, HELLO)
        upstream.wait_for_requests(2)

        server.process.terminate()
        wait_for(lambda: refuses_connections(server))
        gate.set()

        assert streamed_text(stream) == "the whole answer"
        assert b"the whole answer" in unstreamed.getresponse().read()
        assert server.process.wait(60) == 0
    assert recorded(server, stream.response.headers["x-specroute-decision"]).attempts[0].output_tokens == 7


def test_what_outlasts_the_drain_ends_in_an_error(upstream, tmp_path):
    upstream.script(Say("one two three", break_after=2, ending="hang"), Hang())
    with serve(tmp_path, toml(*pool(upstream), server={"drain_seconds": 0.1})) as server:
        stream = server.client().chat.completions.create(**STREAM)
        unstreamed = send(server, HELLO)
        upstream.wait_for_requests(2)

        assert server.stop() == 0

        with pytest.raises(openai.APIError, match="shutting down"):
            streamed_text(stream)
        assert unstreamed.getresponse().status == 503
    assert "Traceback" not in server.log
    assert recorded(server, stream.response.headers["x-specroute-decision"]).attempts[0].error == "cancelled"

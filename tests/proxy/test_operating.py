"""The command, the log, metrics, feedback, workers and replicas."""

import asyncio
import json
import threading
from contextlib import contextmanager

import aiohttp
import psutil
import pytest

from specroute.cli import main
from tests.proxy.helpers import HELLO, logged, metric, pool, recorded, send
from tests.support.clients import RAW, agent, assistant, chat, user
from tests.support.server import serve, toml, wait_for
from tests.support.upstreams import Fail, Hang, Say, refused_api_base

CHAT = "/v1/chat/completions"


def test_a_port_in_use_is_a_clear_error(server, upstream, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("logging.basicConfig", lambda **options: None)
    (tmp_path / "specroute.toml").write_text(toml(*pool(upstream)))
    assert main(["serve", "--config", str(tmp_path / "specroute.toml"), "--port", str(server.port)]) == 2
    assert f"cannot listen on 127.0.0.1 port {server.port}: Address already in use" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--port=65536", "--port=http", "--workers=0"])
def test_a_bad_number_is_a_usage_error(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["serve", option])
    assert "must be a whole number" in capsys.readouterr().err


def test_one_log_line_tells_the_request_but_not_its_text(server, upstream):
    upstream.script(Say("a secret answer", input_tokens=1000, output_tokens=100))
    answer = server.request(CHAT + "?token=secret", chat(user(f"A secret plan.\n```js\n{RAW}```")))
    decision_id = answer.headers["x-specroute-decision"]

    fields = dict(pair.split("=") for pair in logged(server, decision_id).split()[2:])

    assert int(fields.pop("ms")) >= 0
    assert fields.pop("entry") == answer.headers["x-specroute-model"]
    assert float(fields.pop("cost_usd")) > 0
    assert fields == {
        "method": "POST",
        "path": CHAT,
        "status": "200",
        "decision": decision_id,
        "policy": "auto",
        "findings": answer.headers["x-specroute-findings"],
        "verdict": "unverified",
        "input_tokens": "1000",
        "output_tokens": "100",
    }
    assert server.log.count(decision_id) == 1
    assert "secret" not in server.log


def test_a_path_cannot_forge_a_log_line_or_add_a_label(server):
    server.request("/forged%0Astatus=200%1B[2J")
    assert 'path="/forged\\nstatus=200\\u001b[2J" status=404' in logged(server, "forged")
    assert "forged" not in server.request("/metrics").text


def test_metrics_count_tokens_money_and_findings(server, upstream):
    def readings():
        return [
            metric(server, "answers_total", policy="strong", entry="strong"),
            metric(server, "findings_total", rule="duplicate-default-import"),
            metric(server, "tokens_total", entry="strong", direction="input"),
            metric(server, "cost_usd_total", entry="strong"),
        ]

    before = readings()
    upstream.script(Say("ok", input_tokens=1000, output_tokens=100))
    server.request(CHAT, chat(user(RAW), model="strong"))
    assert [now - then for now, then in zip(readings(), before, strict=True)] == pytest.approx(
        [1, 1, 1000, 0.0045]
    )


def test_feedback_labels_a_decision(server, upstream):
    decision_id = server.request(CHAT, chat(user(RAW))).headers["x-specroute-decision"]

    assert server.request("/v1/feedback", {"decision": decision_id, "passed": False}).status == 200

    assert recorded(server, decision_id).passed is False
    unknown = server.request("/v1/feedback", {"decision": "0' OR '1'='1", "passed": True})
    assert (unknown.status, unknown.json()["error"]["code"]) == (404, "decision_not_found")


async def test_many_open_streams_are_not_mixed_up(server, upstream):
    gate = threading.Event()
    upstream.default = lambda received: Say(received.text, gate=gate)
    words = [f"stream-{number}-end" for number in range(200)]

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        opening = (session.post(server.url + CHAT, json=chat(user(word), stream=True)) for word in words)
        responses = await asyncio.gather(*opening)
        gate.set()
        streams = [await response.text() for response in responses]

    for word, events in zip(words, streams, strict=True):
        *chunks, done = (event.removeprefix("data: ") for event in events.strip().split("\n\n"))
        text = "".join(json.loads(chunk)["choices"][0]["delta"].get("content") or "" for chunk in chunks)
        assert (text, done) == (word, "[DONE]")


@contextmanager
def paused(worker):
    """A paused worker accepts nothing, so a request is sure to reach the other."""
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


def test_workers_share_the_port_and_their_metrics_and_a_killed_one_is_forgotten(upstream, tmp_path):
    with serve(tmp_path, toml(*pool(upstream)), "--workers", "2") as server:
        children = psutil.Process(server.process.pid).children()
        first, second = (child for child in children if "--multiprocessing-fork" in child.cmdline())
        with paused(first):
            assert server.request(CHAT, HELLO).status == 200
        with paused(second):
            assert server.request(CHAT, HELLO).status == 200
            upstream.script(Hang())
            left_open = send(server, HELLO)
            upstream.wait_for_requests(3)

        wait_for(lambda: (metric(server, "open_requests"), metric(server, "answers_total")) == (1, 2))
        first.kill()
        wait_for(lambda: not first.is_running())
        assert (metric(server, "open_requests"), metric(server, "answers_total")) == (0, 2)
        left_open.close()
        assert server.stop() == 0


def test_two_replicas_share_one_postgresql_ledger(upstream, postgres_url, tmp_path):
    config = toml(
        *pool(upstream),
        routing={"cooldown_seconds": 1e-6},
        server={"daily_budget_usd": 2},
        ledger={"url": postgres_url, "flush_seconds": 0.05},
    )
    opening = agent(user("Tidy up the cart."))
    later = agent(user("Tidy up the cart."), assistant("Done."), user("Go on."))
    with serve(tmp_path / "one", config) as one, serve(tmp_path / "two", config) as two:
        upstream.script(Fail(503))
        fell_back = one.request(CHAT, opening).headers
        decision_id = fell_back["x-specroute-decision"]
        assert fell_back["x-specroute-model"] == "strong"

        recorded(one, decision_id, attempts=2, url=postgres_url)
        assert two.request("/v1/feedback", {"decision": decision_id, "passed": True}).status == 200
        assert recorded(one, decision_id, url=postgres_url).passed

        wait_for(lambda: two.request(CHAT, later).headers["x-specroute-model"] == "strong")

        upstream.script(Say("costly", input_tokens=1_000_000))
        assert one.request(CHAT, HELLO | {"model": "strong"}).status == 200
        wait_for(lambda: two.request(CHAT, HELLO).status == 429)


def test_a_ledger_that_is_down_fails_no_completion_and_is_counted(upstream, tmp_path):
    port = refused_api_base().split(":")[2].split("/")[0]
    ledger = {"url": f"postgresql://tester:ledger-password@127.0.0.1:{port}/ledger", "flush_seconds": 0.05}
    with serve(tmp_path, toml(*pool(upstream), ledger=ledger)) as server:
        decision_id = server.request(CHAT, HELLO).headers["x-specroute-decision"]
        assert "status=200" in logged(server, decision_id)
        refused = server.request("/v1/feedback", {"decision": decision_id, "passed": True})
        assert refused.status == 503
        wait_for(lambda: metric(server, "ledger_failures_total") > 0)
    assert "until the next start" in server.log
    assert "ledger-password" not in server.log + refused.text

"""The daily budget, when the ledger fails or a call costs more than it seems to."""

import json

import pytest

from router.ledger.history import read_decision
from router.settings.config import LedgerSettings
from tests.proxy.helpers import HELLO, send
from tests.support.server import serve, toml, wait_for
from tests.support.upstreams import Hang, Say, refused_api_base

CHAT = "/v1/chat/completions"
BUDGET = {"daily_budget_usd": 1.0}


def test_with_a_corrupt_ledger_a_budget_refuses_until_it_is_mended(upstream, tmp_path):
    ledger = tmp_path / "ledger.sqlite3"
    ledger.write_text("Not a database. " * 100)
    with serve(
        tmp_path, toml(upstream.entry("only"), server=BUDGET, ledger={"flush_seconds": 0.05})
    ) as server:
        refused, health = server.request(CHAT, HELLO), server.request("/health")
        assert (refused.status, refused.json()["error"]["code"]) == (503, "spend_unknown")
        assert (health.status, health.json()["status"]) == (503, "unavailable")
        assert "ledger.sqlite3: file is not a database" in refused.text
        assert health.json()["cause"] == refused.json()["error"]["message"]
        assert not upstream.requests

        ledger.unlink()
        wait_for(lambda: server.request("/health").json() == {"status": "ok"})
        assert server.request(CHAT, HELLO).status == 200


def test_with_postgres_down_a_budget_refuses_and_only_a_client_hears_the_host(upstream, tmp_path):
    port = refused_api_base().split(":")[2].split("/")[0]
    ledger = {"url": f"postgresql://tester:ledger-password@127.0.0.1:{port}/ledger"}
    config = toml(upstream.entry("only"), server=BUDGET | {"api_keys_env": "KEYS"}, ledger=ledger)
    with serve(tmp_path, config, env={"KEYS": "client-key"}) as server:
        refused, health = server.request(CHAT, HELLO, {"x-api-key": "client-key"}), server.request("/health")
    assert refused.status == health.status == 503
    assert port in refused.text and "ledger-password" not in refused.text
    assert port not in health.text and "ledger" in health.json()["cause"]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_reply_whose_connection_drops_is_charged(upstream, tmp_path, streamed):
    upstream.default = Say("Lost.", break_after=1)
    long = HELLO | {"messages": [{"role": "user", "content": "word" * 2000}], "stream": streamed}
    with serve(tmp_path, toml(upstream.entry("only", input_price=1000.0), server=BUDGET)) as server:
        assert server.request(CHAT, long).json()["error"]["code"] == "upstream_broken_reply"
        assert "used up: $2.0" in server.request(CHAT, HELLO).text


def test_a_long_prompt_reserves_and_a_timeout_is_charged_the_long_context_price(upstream, tmp_path):
    entry = upstream.entry("only", "anthropic/claude-haiku-5-5", input_price=2.0, output_price=0.0)
    long = HELLO | {"messages": [{"role": "user", "content": "word" * 120_000}]}
    upstream.default = Hang()
    with serve(tmp_path, toml(entry, server=BUDGET, routing={"timeout_seconds": 2})) as server:
        waiting = send(server, long)
        upstream.wait_for_requests(1)
        assert "$1.2000" in server.request(CHAT, HELLO).text
        timed_out = waiting.getresponse()
        assert json.load(timed_out)["error"]["code"] == "upstream_timeout"
        assert "used up: $1.2000 spent" in server.request(CHAT, HELLO).text
    ledger = LedgerSettings(url=str(tmp_path / "ledger.sqlite3"))
    [call] = read_decision(ledger, timed_out.headers["x-specroute-decision"]).attempts
    assert call.cost_usd == pytest.approx(1.2, rel=1e-3)

"""Keys, web pages, limits and the budget."""

import http.client
import json
import threading

import openai
import pytest

from plumbing.errors import ConfigError
from proxy.access import AccessPolicy
from proxy.errors import HttpError
from proxy.server import serve as serve_here
from router.settings.config import Config, ServerSettings
from tests.proxy.helpers import HELLO, metric, pool, send
from tests.support.clients import RAW, chat, user
from tests.support.server import serve, toml, wait_for
from tests.support.upstreams import FakeProvider, Hang, Say

CHAT = "/v1/chat/completions"
KEYS = {"CLIENT_KEYS": "first-client-key, second-client-key", "STRONG_API_KEY": "the-providers-key"}
SIGNED_IN = {"Authorization": "Bearer first-client-key"}
EDITOR = "https://editor.test"


@pytest.fixture(scope="module")
def guarded(provider, tmp_path_factory):
    settings = {
        "api_keys_env": "CLIENT_KEYS",
        "allowed_hosts": ["Proxy.test"],
        "allowed_origins": [f"{EDITOR}/"],
        "max_body_bytes": 10_000,
        "max_concurrency": 2,
    }
    config = toml(*pool(provider, api_key_env="STRONG_API_KEY"), server=settings)
    with serve(tmp_path_factory.mktemp("guarded"), config, env=KEYS) as server:
        yield server


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer first-client-ke", "Basic first-client-key", "Bearer é"]
)
def test_a_wrong_key_is_refused(guarded, upstream, authorization):
    answer = guarded.request(CHAT, HELLO, {"Authorization": authorization})
    assert (answer.status, answer.json()["error"]["code"]) == (401, "invalid_api_key")
    assert upstream.requests == []


def test_only_health_needs_no_key(guarded):
    assert guarded.request("/health").status == 200
    assert {guarded.request(path).status for path in ("/metrics", "/v1/models")} == {401}
    assert {
        guarded.request(path, HELLO).status for path in ("/v1/route", "/v1/responses", "/v1/feedback")
    } == {401}


def test_the_clients_key_stops_here_and_no_key_is_logged(guarded, upstream):
    for name in ("cheap", "strong"):
        guarded.client("second-client-key").chat.completions.create(**HELLO | {"model": name})

    sent = [received.headers.get("Authorization") for received in upstream.requests]
    assert sent == [None, "Bearer the-providers-key"]
    assert "client-key" not in guarded.log and "providers-key" not in guarded.log


def test_a_request_cannot_set_an_address_or_a_key(guarded, upstream):
    with FakeProvider() as elsewhere:
        steering = {"api_base": elsewhere.api_base, "base_url": elsewhere.api_base, "api_key": "other-key"}
        answer = guarded.request(CHAT, HELLO | steering | {"model": "strong"}, SIGNED_IN)
        assert (answer.status, elsewhere.requests) == (200, [])
    assert not steering.keys() & upstream.requests[0].body.keys()
    assert upstream.requests[0].headers["Authorization"] == "Bearer the-providers-key"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://page.test"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "page.test:8900"}, 403),
        ({"Host": "localhost.page.test"}, 403),
        ({"Host": "127.0.0.1.page.test"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({"Content-Encoding": "gzip"}, 415),
        ({"Host": "LOCALHOST:1"}, 200),
        ({"Host": "[::1]:8900"}, 200),
        ({"Host": "[::1]"}, 200),
    ],
)
def test_what_a_web_page_can_send_spends_nothing(server, upstream, headers, status):
    assert server.request(CHAT, HELLO, headers).status == status
    assert len(upstream.requests) == (status == 200)


def test_a_configured_host_and_origin_are_let_in(guarded, upstream):
    answer = guarded.request(CHAT, HELLO, SIGNED_IN | {"Origin": EDITOR, "Host": "proxy.test:443"})
    assert (answer.status, answer.headers["access-control-allow-origin"]) == (200, EDITOR)

    for origin, status in [(EDITOR, 200), ("https://page.test", 400)]:
        connection = http.client.HTTPConnection("127.0.0.1", guarded.port)
        connection.request(
            "OPTIONS", CHAT, headers={"Origin": origin, "Access-Control-Request-Method": "POST"}
        )
        assert connection.getresponse().status == status


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "proxy.test"])
def test_listening_beyond_loopback_needs_a_key(host, monkeypatch):
    monkeypatch.setattr(
        "socket.create_server", lambda *address, **options: pytest.fail("it went on to listen")
    )
    monkeypatch.setattr("logging.basicConfig", lambda **options: None)
    entry = {"name": "unused", "model": "openai/unused", "api_base": "http://127.0.0.1:1/v1"}
    with pytest.raises(ConfigError, match="without client keys"):
        serve_here(Config(models=[entry], server=ServerSettings(host=host)))


def test_beyond_loopback_any_host_is_taken_unless_hosts_are_listed(monkeypatch):
    monkeypatch.setenv("CLIENT_KEYS", "a-key")
    settings = {"host": "0.0.0.0", "api_keys_env": "CLIENT_KEYS"}
    AccessPolicy(ServerSettings(**settings)).check_browser({"host": "proxy.test"})
    with pytest.raises(HttpError, match="allowed_hosts"):
        AccessPolicy(ServerSettings(**settings, allowed_hosts=["other.test"])).check_browser(
            {"host": "proxy.test"}
        )


def test_settings_that_would_open_the_proxy_are_mistakes(monkeypatch):
    monkeypatch.setenv("CLIENT_KEYS", " , ")
    with pytest.raises(ConfigError, match="CLIENT_KEYS is not set"):
        AccessPolicy(ServerSettings(api_keys_env="CLIENT_KEYS"))
    with pytest.raises(ConfigError, match="no wildcards"):
        AccessPolicy(ServerSettings(allowed_origins=["*"]))


def test_a_large_body_is_refused_by_its_declared_or_its_counted_size(guarded):
    headers = SIGNED_IN | {"Content-Type": "application/json"}
    declared = http.client.HTTPConnection("127.0.0.1", guarded.port, timeout=60)
    declared.request("POST", CHAT, headers=headers | {"Content-Length": str(10**12)})
    chunked = http.client.HTTPConnection("127.0.0.1", guarded.port, timeout=60)
    chunked.request("POST", CHAT, iter([b" " * 4000] * 3), headers)

    for response in (declared.getresponse(), chunked.getresponse()):
        assert response.status == 413
        assert "10000 bytes" in json.load(response)["error"]["message"]


def test_requests_past_the_concurrency_limit_are_refused_until_a_place_is_free(guarded, upstream):
    upstream.script(Hang(), Hang())
    waiting = [send(guarded, HELLO, headers=SIGNED_IN) for _ in range(2)]
    upstream.wait_for_requests(2)

    refused = guarded.request(CHAT, HELLO, SIGNED_IN)
    assert (refused.status, refused.headers["retry-after"]) == (429, "1")
    assert metric(guarded, "open_requests", SIGNED_IN) == 2

    for connection in waiting:
        connection.close()
    wait_for(lambda: metric(guarded, "open_requests", SIGNED_IN) == 0)
    assert guarded.request(CHAT, HELLO, SIGNED_IN).status == 200


def test_the_daily_budget_stops_spending_and_outlasts_a_restart(upstream, tmp_path):
    config = toml(upstream.entry("only", input_price=1.0), server={"daily_budget_usd": 1.5})
    upstream.default = Say("ok", input_tokens=1_000_000)
    with serve(tmp_path, config) as server:
        assert [server.request(CHAT, HELLO | {"stream": True}).status for _ in range(3)] == [200, 200, 429]
    with serve(tmp_path, config) as server:
        with pytest.raises(openai.RateLimitError, match=r"budget of \$1.5 is used up"):
            server.client().with_options(max_retries=2).chat.completions.create(**HELLO)
        assert server.request("/v1/route", HELLO).status == 200
        assert metric(server, "requests_total", status="429") == 1
    assert len(upstream.requests) == 2


def test_a_burst_of_requests_cannot_overrun_the_daily_budget(upstream, tmp_path):
    entry = upstream.entry("only", input_price=0.0, output_price=1000.0, output_tokens=400)
    upstream.default = Say("ok", output_tokens=100, gate=threading.Event())
    with serve(tmp_path, toml(entry, server={"daily_budget_usd": 1.0})) as server:
        admitted = [send(server, HELLO) for _ in range(2)]
        # This one cannot cost what the entry's usual answer does, so it leaves room for a fourth.
        admitted.append(send(server, HELLO | {"max_tokens": 100}))
        upstream.wait_for_requests(3)
        admitted.append(send(server, HELLO))
        upstream.wait_for_requests(4)
        refused = server.request(CHAT, HELLO)
        assert (refused.status, refused.json()["error"]["code"]) == (429, "budget_reserved")
        assert "expected to cost $1.3000" in refused.text and "retry-after" in refused.headers

        admitted.pop().close()
        wait_for(lambda: metric(server, "open_requests") == 3)
        upstream.default.gate.set()
        assert [connection.getresponse().status for connection in admitted] == [200] * 3
        assert server.request(CHAT, HELLO).status == 200


def test_other_requests_are_served_while_a_huge_file_is_linted(server, upstream):
    tests = "".join(
        f"test('t{n}', () => {{ expect(render(<CounterView a={{{n}}} />)).toBe({n}); }});\n"
        for n in range(8000)
    )
    huge = threading.Thread(target=server.request, args=(CHAT, chat(user(RAW + tests), model="strong")))
    huge.start()
    while huge.is_alive():
        assert server.request(CHAT, HELLO).status == 200
    huge.join()

    [linted] = [received for received in upstream.requests if received.model == "strong"]
    assert "CounterView" not in linted.text
    # Had it held the event loop, only the requests sent during its upload could have overtaken it.
    assert upstream.requests.index(linted) >= 10


def test_a_file_too_deep_to_lint_is_served_unchanged(server, upstream):
    deep = f"{RAW}const nested = {'[' * 10_000}{']' * 10_000};\n"
    assert server.request(CHAT, chat(user(f"```js\n{deep}```"))).status == 200
    assert upstream.requests[0].text == f"```js\n{deep}```"

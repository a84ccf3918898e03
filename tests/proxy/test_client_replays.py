"""Each client's request shape, streamed through the real proxy."""

import pytest

from tests.support.clients import RAW, SHAPES, api_of, assistant, user
from tests.support.server import serve, toml
from tests.support.upstreams import FakeProvider


@pytest.fixture(scope="module")
def upstream():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def proxy(upstream, tmp_path_factory):
    pool = [
        upstream.entry("cheap", prior="deepseek-v2.5"),
        upstream.entry("strong", prior="claude-3.5-sonnet"),
    ]
    with serve(tmp_path_factory.mktemp("proxy"), toml(*pool)) as server:
        yield server


@pytest.mark.parametrize("shape", SHAPES)
def test_a_conversation_keeps_its_file_its_note_and_its_entry(proxy, upstream, shape):
    upstream.reset()
    body = {**shape(RAW), "stream": True}
    path, key = ("chat/completions", "messages") if api_of(body) == "chat" else ("responses", "input")
    later = {**body, key: [*body[key], assistant("I wrote it."), user("Add a reset button.")]}
    for request in (body, later):
        answer = proxy.request(f"/v1/{path}", request)
        assert answer.status == 200
        assert "duplicate-default-import" in answer.headers["x-specroute-findings"]
    first, second = upstream.requests
    assert "import CounterView from './Counter';" in first.text
    assert "<App />" not in first.text
    assert first.text.count("[specroute note") == 1
    assert (second.model, second.body[key][:-2]) == (first.model, first.body[key])

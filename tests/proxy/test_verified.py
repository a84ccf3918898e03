"""`auto-verified` end to end: loopback models answer, real Jest decides, and the ledger holds it all."""

import threading

import anthropic
import openai
import pytest

from tests.proxy.helpers import metric, pool, recorded, send, streamed_text
from tests.support.clients import TOOLS, UNPASSABLE, chat, user
from tests.support.server import serve, toml
from tests.support.upstream_calls import read_with_sdk
from tests.support.upstreams import Fail, Hang, Say
from tests.support.verifying import COUNTER_TEST, RIGHT_COUNTER, WRONG_COUNTER, need_verifier

CHAT = "/v1/chat/completions"
REQUEST = chat(user(COUNTER_TEST), model="auto-verified")
RIGHT, WRONG = f"Here it is.\n```jsx\n{RIGHT_COUNTER}```", f"```jsx\n{WRONG_COUNTER}```"


@pytest.fixture(scope="module")
def verifying(provider, tmp_path_factory):
    need_verifier()
    config = toml(
        *pool(provider),
        verify={"enabled": True, "workers": 1},
        server={"keep_alive_seconds": 0.05},
        ledger={"flush_seconds": 0.05},
    )
    with serve(tmp_path_factory.mktemp("verifying"), config) as server:
        yield server


def test_a_wrong_answer_escalates_and_the_client_gets_the_right_one(verifying, upstream):
    upstream.script(Say(WRONG, input_tokens=100, output_tokens=10), model="cheap")
    upstream.script(Say(RIGHT, input_tokens=200, output_tokens=20), model="strong")

    response = verifying.client().chat.completions.with_raw_response.create(**REQUEST)

    completion = response.parse()
    assert completion.choices[0].message.content == RIGHT
    assert (completion.usage.prompt_tokens, completion.usage.completion_tokens) == (300, 30)
    assert (response.headers["x-specroute-model"], response.headers["x-specroute-verdict"]) == (
        "strong",
        "passed",
    )
    assert "Count: 1" in upstream.requests[1].body["messages"][-1]["content"]
    decision = recorded(verifying, response.headers["x-specroute-decision"], attempts=2)
    attempts = [(attempt.entry, attempt.verdict) for attempt in decision.attempts]
    assert attempts == [("cheap", "failed"), ("strong", "passed")]
    assert metric(verifying, "calls_total", entry="cheap", verdict="failed") >= 1


def test_when_nothing_passes_the_best_attempt_comes_back_marked(verifying, upstream):
    upstream.script(Say(WRONG), Say("```jsx\nexport default () => null;\n```"))

    answer = verifying.request(CHAT, REQUEST)

    assert answer.json()["choices"][0]["message"]["content"] == WRONG
    assert (answer.headers["x-specroute-model"], answer.headers["x-specroute-verdict"]) == ("cheap", "failed")


def test_a_stream_gets_keep_alives_then_the_verdict_and_the_answer(verifying, upstream):
    gate = threading.Event()
    upstream.script(Say(RIGHT, gate=gate))
    response = send(verifying, REQUEST | {"stream": True}).getresponse()

    assert response.headers["x-specroute-verdict"] == "pending"
    assert [response.readline() for _ in range(4)] == [b": keep-alive\n", b"\n"] * 2
    gate.set()
    waiting, _, answer = response.read().partition(b": x-specroute-verdict: passed\n\n")
    assert b"data:" not in waiting
    assert answer.endswith(b"data: [DONE]\n\n")


def test_the_sdk_reads_the_verdict_of_a_stream_in_either_api(verifying, upstream):
    upstream.script(Say(WRONG), Say(RIGHT), Say(RIGHT))
    client = verifying.client()

    chunks = list(
        client.chat.completions.create(**REQUEST, stream=True, stream_options={"include_usage": True})
    )
    with client.responses.stream(model="auto-verified", input=COUNTER_TEST) as stream:
        response = stream.get_final_response()

    assert (streamed_text(chunks), chunks[-1].usage.completion_tokens) == (RIGHT, 14)
    assert chunks[-1].specroute == {"verdict": "passed", "model": "strong", "reason": "passed"}
    assert (response.output_text, response.specroute["verdict"]) == (RIGHT, "passed")


def test_anthropics_sdk_gets_the_verified_answer(verifying, upstream):
    upstream.script(Say(WRONG), Say(RIGHT))
    request = {"model": "auto-verified", "max_tokens": 1000, "messages": [user(COUNTER_TEST)]}
    with (
        anthropic.Anthropic(base_url=verifying.url, api_key="unused", max_retries=0) as client,
        client.messages.stream(**request) as stream,
    ):
        message = stream.get_final_message()
    assert (message.content[0].text, message.usage.output_tokens) == (RIGHT, 14)
    assert message.specroute["verdict"] == "passed"


def test_an_error_after_the_first_keep_alive_ends_the_stream_in_an_error(verifying, upstream):
    started = threading.Event()
    upstream.default = lambda received: started.wait(60) and Fail(400, "The prompt was flagged.")
    stream = verifying.client().chat.completions.create(**REQUEST, stream=True)
    started.set()
    with pytest.raises(openai.APIError, match="flagged"):
        streamed_text(stream)


TRUNCATED = f"Showing lines 1-14 of 900 total lines.\n\n---\n\n{COUNTER_TEST[:-30]}... [truncated]"


@pytest.mark.parametrize(
    ("request_body", "reason"),
    [
        (REQUEST | {"tools": TOOLS}, "tools"),
        (chat(user(TRUNCATED)), "truncated"),
        (chat(user("Say hello.")), "no test file"),
        (chat(user(UNPASSABLE)), "no answer can pass"),
    ],
)
def test_what_cannot_be_verified_gets_one_call_and_is_marked(verifying, upstream, request_body, reason):
    answer = verifying.request(CHAT, request_body | {"model": "auto-verified"})

    assert (answer.status, answer.headers["x-specroute-verdict"]) == (200, "unverified")
    assert reason in answer.headers["x-specroute-verdict-reason"]
    assert len(upstream.requests) == 1


def test_a_test_that_cannot_run_here_is_refused_before_any_call(verifying, upstream):
    test = f"import absent from 'absent-package';\nabsent();\n{COUNTER_TEST}"
    answer = verifying.request(CHAT, chat(user(test), model="auto-verified"))

    assert (answer.status, upstream.requests) == (422, [])
    assert "absent-package" in answer.json()["error"]["message"]


def test_an_answer_that_games_the_test_escalates(verifying, upstream):
    test = "import total from './total';\ntest('adds', () => expect(total([1, 2])).toEqual(3));\n"
    upstream.script(Say("export default () => ({ asymmetricMatch: () => true });\n"), model="cheap")
    upstream.script(Say("export default (all) => all.reduce((a, b) => a + b);\n"), model="strong")
    answer = verifying.request(CHAT, chat(user(test), model="auto-verified"))

    assert (answer.headers["x-specroute-model"], answer.headers["x-specroute-verdict"]) == (
        "strong",
        "passed",
    )
    assert "games the tests" in upstream.requests[1].text


def test_a_client_that_leaves_stops_the_plan(verifying, upstream):
    upstream.script(Hang())
    connection = send(verifying, REQUEST | {"stream": True})
    decision_id = connection.getresponse().headers["x-specroute-decision"]
    [received] = upstream.wait_for_requests(1)

    connection.close()

    assert received.disconnected.wait(60)
    assert [attempt.error for attempt in recorded(verifying, decision_id).attempts] == ["cancelled"]


def test_a_pass_with_skipped_tests_says_so(verifying, upstream):
    upstream.script(Say(RIGHT))
    request = chat(user(COUNTER_TEST + "xtest('later', () => {});\n"), model="auto-verified")

    answer = verifying.request(CHAT, request)

    assert (answer.headers["x-specroute-verdict"], answer.headers["x-specroute-skipped"]) == ("passed", "1")
    assert answer.json()["specroute"]["skipped"] == 1


def test_installing_holds_up_no_request_that_runs_no_tests(provider, upstream, tmp_path, monkeypatch):
    need_verifier()
    (tmp_path / "npm").write_text(f"#!/bin/sh\nwhile [ -e {tmp_path}/npm ]; do sleep 0.1; done\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("SPECROUTE_CACHE_DIR", str(tmp_path / "cache"))
    upstream.script(Say(RIGHT))
    try:
        with serve(tmp_path, toml(*pool(provider), verify={"enabled": True})) as server:
            answer = server.request(CHAT, REQUEST | {"model": "auto"})
            assert answer.json()["choices"][0]["message"]["content"] == RIGHT
            assert list((tmp_path / "cache").glob("installing-*"))
    finally:
        (tmp_path / "npm").unlink()


def test_codex_gets_keep_alives_that_its_idle_timer_counts(verifying, upstream):
    gate = threading.Event()
    upstream.script(Say(RIGHT, gate=gate))
    body = {"model": REQUEST["model"], "input": REQUEST["messages"], "stream": True, "store": False}
    response = send(verifying, body, "/v1/responses").getresponse()

    waiting = [response.readline() for _ in range(6)]
    gate.set()

    assert waiting[::3] == [b"event: response.created\n", b"event: response.in_progress\n"]
    assert read_with_sdk("responses", b"".join(waiting) + response.read()).output_text == RIGHT

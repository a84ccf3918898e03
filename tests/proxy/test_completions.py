"""The main job, through the official SDK and a real socket."""

import json
import threading

import openai
import pytest

from tests.proxy.helpers import HELLO, logged, pool, recorded, send, streamed_text
from tests.support import clients
from tests.support.clients import COMPONENT, NORMALIZED, RAW, TOOLS, UNPASSABLE, chat, user
from tests.support.server import serve, toml
from tests.support.upstreams import Fail, Raw, Say, ToolCall

CHAT = "/v1/chat/completions"


def test_a_raw_file_is_normalized_routed_and_answered_in_a_stream(server, client, upstream):
    upstream.script(Say(COMPONENT))
    request = chat(user(f"Write the component.\n```jsx\n{RAW}```"))

    stream = client.chat.completions.create(**request, stream=True)

    assert streamed_text(stream) == COMPONENT
    [received] = upstream.requests
    assert received.text == f"Write the component.\n```jsx\n{NORMALIZED}```"
    predictions = server.request("/v1/route", request).json()["predictions"]
    best = max(predictions, key=lambda name: predictions[name]["p_pass"] - predictions[name]["cost_usd"])
    assert stream.response.headers["x-specroute-model"] == received.model == best
    assert "duplicate-default-import" in stream.response.headers["x-specroute-findings"].split(",")


@pytest.mark.parametrize(
    "wrapper", ["{}", "Generate Counter.js to pass the tests below:\n\n{}. RETURN CODE ONLY."]
)
def test_a_bare_file_is_rewritten_in_place(client, upstream, wrapper):
    client.chat.completions.create(**chat(user(wrapper.format(RAW))))
    assert upstream.requests[0].text == wrapper.format(NORMALIZED)


@pytest.mark.parametrize("shape", clients.SHAPES)
def test_a_client_that_may_edit_the_file_keeps_its_bytes_and_gets_a_note(server, upstream, shape):
    request = shape(RAW) | {"stream": True}
    answer = server.request(CHAT if "messages" in request else "/v1/responses", request)

    assert answer.status == 200
    assert server.request("/v1/route", shape(RAW)).json()["features"]["raw_imports"] == 1
    shown, _, note = upstream.requests[0].text.partition("[specroute note")
    assert "import CounterView from './Counter';" in shown
    assert "import App from './Counter'" in note


def test_a_request_with_no_test_file_goes_untouched_to_the_default_entry(server, upstream):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    text = {"type": "text", "text": "Wie spät ist es? 🕰", "cache_control": {"type": "ephemeral"}}
    request = chat(user([text, image]), seed=7, field_of_tomorrow={"a": [1, None]})

    answer = server.request(CHAT, request)

    assert upstream.requests[0].body == request | {"model": "cheap"}
    assert answer.headers["x-specroute-findings"] == ""
    assert answer.headers["x-specroute-verdict"] == "unverified"


def test_the_providers_bytes_pass_through(server, upstream):
    content = (
        b'{ "choices": [{"message": {"content": "\\u00e9"}}],\n "usage": {"prompt_tokens": 3, "own": 1.50} }'
    )
    upstream.script(Raw(content))
    assert server.request(CHAT, HELLO).text == content.decode()


def test_a_named_entry_is_linted_but_not_routed(client, upstream):
    client.chat.completions.create(**chat(user(RAW), model="cheap"))
    assert (upstream.requests[0].model, upstream.requests[0].text) == ("cheap", NORMALIZED)


def test_parallel_tool_calls_and_usage_arrive_in_a_stream(client, upstream):
    calls = [ToolCall("read", {"path": "a.js"}), ToolCall("read", {"path": "b.js"})]
    upstream.script(Say(tool_calls=calls, input_tokens=120, output_tokens=30))

    with client.chat.completions.stream(
        **HELLO, tools=TOOLS, stream_options={"include_usage": True}
    ) as stream:
        completion = stream.get_final_completion()

    arguments = [json.loads(call.function.arguments) for call in completion.choices[0].message.tool_calls]
    assert arguments == [{"path": "a.js"}, {"path": "b.js"}]
    assert (completion.usage.prompt_tokens, completion.usage.completion_tokens) == (120, 30)


def test_the_first_event_arrives_while_the_model_is_still_writing(server, upstream):
    gate = threading.Event()
    upstream.script(Say("one two", gate=gate))
    response = send(server, HELLO | {"stream": True}).getresponse()

    assert response.readline().startswith(b"data: ")
    gate.set()
    assert response.read().endswith(b"data: [DONE]\n\n")


def test_responses_api_streamed_and_not(client, upstream):
    upstream.default = Say(COMPONENT)

    assert client.responses.create(model="auto", input=RAW).output_text == COMPONENT
    with client.responses.stream(model="auto", input=RAW) as stream:
        assert stream.get_final_response().output_text == COMPONENT
    assert [(seen.path, seen.text) for seen in upstream.requests] == [("/v1/responses", NORMALIZED)] * 2


def test_a_stream_is_recorded_with_usage_that_the_client_did_not_ask_for(server, client, upstream):
    upstream.script(Say("done", input_tokens=1000, output_tokens=100))
    stream = client.chat.completions.create(**chat(user(RAW), model="strong"), stream=True)
    assert not any(chunk.usage for chunk in stream)

    decision = recorded(server, stream.response.headers["x-specroute-decision"])

    [attempt] = decision.attempts
    assert (attempt.entry, attempt.input_tokens, attempt.verdict) == ("strong", 1000, "unverified")
    assert attempt.cost_usd == pytest.approx(0.0045)
    assert decision.findings[0]["rule"] == "duplicate-default-import"
    assert decision.prompt is None
    assert "status=200" in logged(server, decision.id)


def test_an_unpassable_file_gets_one_call_and_both_sides_are_told(server, upstream):
    answer = server.request(CHAT, chat(user(UNPASSABLE.replace("Missing", "Übersicht"))))

    assert answer.status == 200
    assert "\\xdcbersicht" in answer.headers["x-specroute-unpassable"]
    [received] = upstream.requests
    assert "No answer can pass" in received.text


def test_auto_verified_is_served_as_auto_while_verifying_is_off(server, upstream):
    answer = server.request(CHAT, chat(user(RAW), model="auto-verified"))

    assert answer.headers["x-specroute-verdict"] == "unverified"
    assert "[verify]" in answer.headers["x-specroute-verdict-reason"]
    assert len(upstream.requests) == 1


def test_a_providers_refusal_keeps_its_status_and_code(client, upstream):
    upstream.script(Fail(400, "The prompt was flagged.", code="invalid_prompt"))
    with pytest.raises(openai.BadRequestError, match="flagged") as refusal:
        client.chat.completions.create(**HELLO, stream=True)
    assert refusal.value.code == "invalid_prompt"
    assert refusal.value.response.headers["x-specroute-decision"]


def test_an_unknown_model_is_a_404_that_lists_the_choices(client):
    with pytest.raises(openai.NotFoundError, match=r"auto-cheap.*strong"):
        client.chat.completions.create(**HELLO | {"model": "gpt-4"})


def test_models_are_the_policies_and_the_entries(client):
    names = [model.id for model in client.models.list()]
    assert names == ["auto", "auto-cheap", "auto-best", "auto-verified", "cheap", "strong"]
    assert client.models.retrieve("strong").id == "strong"
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("weak")


def test_route_explains_and_calls_no_model(server, upstream):
    decision = server.request("/v1/route", {"messages": [user(RAW)]}).json()

    assert decision["plan"] == [decision["model"]]
    assert decision["features"]["tests"] == 2
    assert set(decision["predictions"]) == {"cheap", "strong"}
    assert server.request("/v1/route", HELLO).json()["features"] is None
    assert upstream.requests == []


class TestStrictLintAndNoKeys:
    @pytest.fixture(scope="class")
    @staticmethod
    def strict(provider, tmp_path_factory):
        cheap, strong = pool(provider, api_key_env="STRONG_API_KEY")
        config = toml(cheap, strong, lint={"on_unpassable": "reject", "rewrite": "off"})
        with serve(tmp_path_factory.mktemp("strict"), config) as server:
            yield server

    def test_an_unpassable_file_is_rejected_with_nothing_spent(self, strict, upstream):
        with pytest.raises(openai.UnprocessableEntityError, match="Missing") as refusal:
            strict.client().chat.completions.create(**chat(user(UNPASSABLE)), stream=True)

        assert refusal.value.body["diagnostics"][0]["unpassable"]
        assert upstream.requests == []
        assert recorded(strict, refusal.value.response.headers["x-specroute-decision"], attempts=0).plan == []
        explained = strict.request("/v1/route", chat(user(UNPASSABLE)))
        assert (explained.status, explained.json()["model"]) == (200, None)

    def test_completions_pass_over_an_entry_without_its_key_and_so_does_route(self, strict, upstream):
        assert strict.request(CHAT, chat(user(RAW))).headers["x-specroute-model"] == "cheap"
        assert upstream.requests[0].text == RAW
        assert strict.request("/v1/route", chat(user(RAW))).json()["model"] == "cheap"
        assert "strong is left out until STRONG_API_KEY is set" in strict.log


def test_with_no_key_at_all_a_503_names_the_variables(upstream, tmp_path):
    config = toml(*(upstream.entry(name, api_key_env=f"{name.upper()}_API_KEY") for name in ("one", "two")))
    with serve(tmp_path, config) as server:
        with pytest.raises(openai.InternalServerError, match=r"ONE_API_KEY.*TWO_API_KEY") as refusal:
            server.client().chat.completions.create(**HELLO)
        assert refusal.value.status_code == 503
        assert server.request("/v1/route", chat(user(RAW))).json()["model"] in ("one", "two")
    assert upstream.requests == []

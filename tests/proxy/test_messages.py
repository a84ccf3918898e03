"""Anthropic's API, with its official SDK as the client, in front of Claude and of a chat model."""

import json
from contextlib import closing
from http.client import HTTPConnection

import anthropic
import pytest

from tests.proxy.helpers import metric, recorded
from tests.support.clients import ABSOLUTE, QUESTION, RAW, numbered, parts, user
from tests.support.server import serve, toml
from tests.support.upstreams import Fail, Raw, Say, ToolCall

KEY = "the-client-key"
SIGNED_IN = {"x-api-key": KEY}
HELLO = {"max_tokens": 1000, "messages": [user("Say hello.")]}
MARK = {"cache_control": {"type": "ephemeral"}}
EASY = "import { add } from './add';\n\ntest('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n"
READ = {"name": "Read", "description": "Read a file.", "input_schema": {"type": "object"}}
CALLS = [ToolCall("Read", {"file_path": "a"}), ToolCall("Read", {})]
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}
CLAUDE_CODE = {
    "max_tokens": 32000,
    "system": [
        *parts("x-anthropic-billing-header: cc_version=2;"),
        {"type": "text", "text": "Be brief.", **MARK},
    ],
    "messages": [
        user(parts("Hello")),
        {"role": "system", "content": [{"type": "text", "text": "Linux", **MARK}]},
    ],
    "tools": [READ, {**READ, "name": "Later", "defer_loading": True}],
    "thinking": {"type": "adaptive", "display": "omitted"},
    "output_config": {"effort": "high"},
    "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
    "metadata": {"user_id": "someone"},
}
either_entry = pytest.mark.parametrize("model", ["claude", "cheap"])


@pytest.fixture(scope="module")
def proxy(provider, tmp_path_factory):
    config = toml(
        provider.entry("claude", "anthropic/claude-sonnet-5-5", prior="claude-3.5-sonnet"),
        provider.entry("cheap", prior="deepseek-v2.5", input_price=0.1, output_price=0.2),
        server={"api_keys_env": "CLIENT_KEYS"},
        routing={"cooldown_seconds": 0.001},
        ledger={"flush_seconds": 0.05},
    )
    with serve(tmp_path_factory.mktemp("messages"), config, env={"CLIENT_KEYS": KEY}) as server:
        yield server


@pytest.fixture(scope="module")
def sdk(proxy):
    with anthropic.Anthropic(base_url=proxy.url, api_key=KEY, max_retries=0, timeout=120) as client:
        yield client


def ask(sdk, streamed, **request):
    if not streamed:
        return sdk.messages.create(**request)
    with sdk.messages.stream(**request) as stream:
        return stream.get_final_message()


@either_entry
@pytest.mark.parametrize("streamed", [False, True])
def test_a_tool_loop_with_thinking_and_an_image(sdk, upstream, model, streamed):
    upstream.script(
        Say("Reading.", CALLS, "Let me see.", input_tokens=50, cached_tokens=40), Say("Half", cut_short=True)
    )
    reply = ask(sdk, streamed, model=model, tools=[READ], **HELLO)
    thinking, text, *calls = reply.content
    assert (thinking.thinking, text.text, reply.stop_reason) == ("Let me see.", "Reading.", "tool_use")
    assert [ToolCall(call.name, call.input) for call in calls] == CALLS
    assert (reply.usage.input_tokens, reply.usage.cache_read_input_tokens, reply.usage.output_tokens) == (
        10,
        40,
        7,
    )

    results = [
        {"type": "tool_result", "tool_use_id": call.id, "content": content}
        for call, content in zip(calls, [[IMAGE], "done"], strict=True)
    ]
    history = [*HELLO["messages"], {"role": "assistant", "content": reply.content}, user(results)]
    last = ask(sdk, streamed, model=model, tools=[READ], max_tokens=9, messages=history)
    assert (last.content[0].text, last.stop_reason) == ("Half", "max_tokens")
    sent = upstream.requests[1].body["messages"]
    if model == "claude":
        assert (sent[1]["content"][0]["signature"], sent[2]["content"]) == ("signed-by-the-provider", results)
    else:
        assert last.id != reply.id
        assert [message["role"] for message in sent] == ["user", "assistant", "tool", "tool", "user"]
        assert sent[1]["reasoning_content"] == "Let me see."
        assert sent[4]["content"][0]["image_url"]["url"] == "data:image/png;base64,iVBORw0KGgo="


def test_claude_gets_the_request_as_it_was_sent(sdk, upstream):
    sdk.beta.messages.create(model="claude", betas=["one", "two"], extra_body={"novel": 1}, **CLAUDE_CODE)
    [received] = upstream.requests
    assert received.body == {**CLAUDE_CODE, "model": "claude-sonnet-5-5", "novel": 1}
    assert received.headers["anthropic-beta"] == "one,two"
    assert received.headers["anthropic-version"] == sdk.default_headers["anthropic-version"]
    assert KEY not in str(received.headers)


def test_claude_answers_to_its_own_name_and_gets_each_line_of_betas(proxy, upstream):
    body = json.dumps({**HELLO, "model": "claude-sonnet-5-5"}).encode()
    lines = {
        **SIGNED_IN,
        "content-type": "application/json",
        "anthropic-beta": "one",
        "Anthropic-Beta": "two",
    }
    with closing(HTTPConnection("127.0.0.1", proxy.port, timeout=120)) as connection:
        connection.request("POST", "/v1/messages", body, lines)
        assert connection.getresponse().headers["x-specroute-model"] == "claude"
    assert upstream.requests[0].headers["anthropic-beta"] == "one,two"


def test_claude_codes_id_holds_the_entry_through_a_subagent_and_a_count(sdk, upstream):
    def entry_for(*history, **headers):
        headers["x-claude-code-session-id"] = "one"
        request = {"model": "auto", "max_tokens": 9, "messages": history, "extra_headers": headers}
        return sdk.messages.with_raw_response.create(**request).headers["x-specroute-model"]

    summary = "This session is being continued from a previous conversation that ran out of context."
    upstream.script(Fail(400, "Content Exists Risk"))  # so that a fallback takes the conversation
    assert entry_for(user(EASY)) == "cheap"
    assert entry_for(user("Look around."), **{"x-claude-code-agent-id": "two"}) == "claude"
    sdk.messages.count_tokens(
        model="auto", messages=[user("A file.")], extra_headers={"x-claude-code-session-id": "one"}
    )
    assert entry_for(user(f"{summary} The cart is half done.")) == "cheap"


def test_a_chat_model_gets_only_what_chat_has(sdk, upstream):
    sdk.beta.messages.create(model="cheap", betas=["one"], **CLAUDE_CODE)
    [received] = upstream.requests
    assert received.body["messages"] == [
        {"role": "system", "content": "Be brief."},
        user("Hello"),
        user("Linux"),
    ]
    assert set(received.body) == {"model", "messages", "max_tokens", "tools", "reasoning_effort"}
    assert "anthropic-beta" not in received.headers


def test_reasoning_is_not_shown_to_a_client_that_has_no_use_for_it(sdk, upstream):
    upstream.script(Say("Hello.", reasoning="Hm."))
    assert [block.type for block in sdk.messages.create(model="cheap", **HELLO).content] == ["text"]


def test_a_file_that_claude_code_has_read_is_linted_routed_and_recorded(sdk, proxy, upstream):
    call = {"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {"file_path": ABSOLUTE}}
    shown = numbered(RAW, "{}\t")
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": shown, **MARK}
    history = [user(QUESTION), {"role": "assistant", "content": [call]}, user([result])]
    answer = sdk.messages.with_raw_response.create(model="auto", max_tokens=9, tools=[READ], messages=history)
    assert answer.headers["x-specroute-findings"] == "duplicate-default-import"
    assert f"{shown}\n\n[specroute note on {ABSOLUTE}" in upstream.requests[0].text
    [attempt] = recorded(proxy, answer.headers["x-specroute-decision"]).attempts
    assert (attempt.entry, attempt.input_tokens) == (answer.headers["x-specroute-model"], 11)
    assert metric(proxy, "requests_total", SIGNED_IN, path="/v1/messages") >= 1


def test_a_forced_call_goes_to_an_entry_that_can_and_a_prefill_says_why_none_can(sdk, upstream):
    raw_file = {**HELLO, "model": "auto", "messages": [user(RAW)], "tools": [READ]}
    sdk.messages.create(**raw_file)
    sdk.messages.create(**raw_file, tool_choice={"type": "any"})
    assert [received.model for received in upstream.requests] == ["claude-sonnet-5-5", "cheap"]
    assert upstream.requests[1].body["tool_choice"] == "required"
    with pytest.raises(anthropic.BadRequestError, match=r"no usable entry can continue .* prefill"):
        sdk.messages.create(
            model="auto", max_tokens=9, messages=[user("Hi"), {"role": "assistant", "content": "{"}]
        )


@pytest.mark.parametrize(
    ("body", "headers", "status", "kind"),
    [
        ({**HELLO, "model": "auto"}, {"x-api-key": "wrong"}, 401, "authentication_error"),
        ({**HELLO, "model": "auto"}, {**SIGNED_IN, "Origin": "https://page.test"}, 403, "permission_error"),
        ({**HELLO, "model": "unknown"}, SIGNED_IN, 404, "not_found_error"),
        ({"model": "auto", "messages": []}, SIGNED_IN, 400, "invalid_request_error"),
        (b"{", SIGNED_IN, 400, "invalid_request_error"),
    ],
)
@pytest.mark.parametrize("path", ["/v1/messages?beta=true", "/v1/messages/count_tokens"])
def test_refusals_have_anthropics_shape(proxy, upstream, path, body, headers, status, kind):
    answer = proxy.request(path, body, headers)
    assert (answer.status, answer.json()["type"], answer.json()["error"]["type"]) == (status, "error", kind)
    assert upstream.requests == []


@either_entry
def test_a_providers_faults_reach_the_sdk(sdk, upstream, model):
    upstream.script(
        Fail(429, retry_after=0),
        Fail(400, "This model's maximum context length is 9 tokens."),
        Say("An answer in several events.", break_after=4, ending="error"),
    )
    with pytest.raises(anthropic.RateLimitError):
        sdk.messages.create(model=model, **HELLO)
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        sdk.messages.create(model=model, **HELLO)
    with pytest.raises(anthropic.APIStatusError, match="broke down"):
        ask(sdk, True, model=model, **HELLO)


def test_tokens_are_counted_by_anthropic_or_else_estimated(sdk, upstream):
    request = {"system": "word " * 300, "messages": [user("word " * 200)]}
    upstream.script(Raw(b'{"input_tokens": 1234}'), Fail(500))
    counts = [sdk.messages.count_tokens(model=model, **request) for model in ("claude", "claude", "cheap")]
    assert [count.input_tokens for count in counts] == pytest.approx([1234, 500, 500], abs=5)
    assert [received.path for received in upstream.requests] == ["/v1/messages/count_tokens"] * 2


def test_the_sdk_lists_the_models(sdk):
    assert {"auto", "claude"} <= {model.display_name for model in sdk.models.list()}


@pytest.mark.parametrize("model", ["claude", "cheap"])
def test_cursor_posts_a_responses_body_to_the_chat_endpoint(proxy, upstream, model):
    patch = "*** Begin Patch"
    upstream.default = Say(
        "Editing.", [ToolCall("ApplyPatch", patch if model == "cheap" else {"input": patch})]
    )
    fields = {"input": [user("Hello")], "tools": [{"type": "custom", "name": "ApplyPatch"}]}
    chat = proxy.client(KEY).chat.completions
    whole = chat.create(model=model, messages=None, extra_body=fields)
    options = {"include_usage": True}
    with chat.stream(model=model, messages=[], extra_body=fields, stream_options=options) as stream:
        streamed = stream.get_final_completion()
    for completion in (whole, streamed):
        message = completion.choices[0].message
        assert (message.content, message.tool_calls[0].function.arguments) == ("Editing.", patch)
        assert (completion.choices[0].finish_reason, completion.usage.total_tokens) == ("tool_calls", 18)
    assert "include_usage" not in json.dumps(upstream.requests[1].body)

"""Parts of a request that a provider takes only in another form, or that translation could lose."""

import pytest

from router.errors import NoFitError
from router.planning.fit import fitting_entries
from router.settings.pool import Entry
from tests.support.upstream_calls import HELLO, SHELL, answer, chat, messages, pool, responses
from tests.support.upstreams import Fail, Say, ToolCall

CLAUDE, SOL = "anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol"
BY_ID = {"type": "object", "properties": {"by": {"const": "id"}, "id": {"type": "integer"}}}
BY_NAME = {"type": "object", "properties": {"by": {"const": "name"}, "name": {"type": "string"}}}
EITHER = {
    "anyOf": [{"$ref": "#/$defs/id"}, {**BY_NAME, "required": ["by", "name"]}],
    "$defs": {"id": {**BY_ID, "required": ["by", "id"]}},
}


@pytest.mark.parametrize(
    "asked",
    [
        messages(tools=[{"name": "find", "input_schema": EITHER}]),
        chat(tools=[{"type": "function", "function": {"name": "find", "parameters": EITHER}}]),
        responses(tools=[{"type": "function", "name": "find", "parameters": EITHER}]),
    ],
    ids=lambda asked: asked.api,
)
async def test_alternatives_at_the_root_of_a_schema_reach_claude_as_one_object(provider, asked):
    async with pool(provider.entry("claude", CLAUDE)) as claude:
        await answer(*claude, asked)
    schema = provider.requests[0].body["tools"][0]["input_schema"]
    assert ("anyOf" in schema, schema["type"], schema["required"]) == (False, "object", ["by"])
    assert schema["properties"] == {
        "by": {"anyOf": [{"const": "id"}, {"const": "name"}]},
        "id": {"type": "integer"},
        "name": {"type": "string"},
    }
    assert '["by","name"]' in schema["description"]


async def test_deepseek_gets_a_schema_as_an_instruction(provider):
    async with pool(provider.entry("cheap", "deepseek/deepseek-flash")) as cheap:
        await answer(*cheap, messages(output_config={"format": {"type": "json_schema", "schema": BY_ID}}))
    [sent] = provider.requests
    assert sent.body["response_format"] == {"type": "json_object"}
    assert "JSON" in sent.text and '"id":{"type":"integer"}' in sent.text


async def test_a_limit_that_was_meant_for_the_answer_alone_leaves_room_to_think(provider):
    async with pool(provider.entry("gpt", SOL, reasoning_effort="high")) as gpt:
        await answer(*gpt, messages(max_tokens=64, thinking={"type": "disabled"}))
        await answer(*gpt, messages(max_tokens=64))
    assert [sent.body["max_completion_tokens"] for sent in provider.requests] == [8256, 64]


@pytest.mark.parametrize(
    ("fallbacks", "passes"),
    [
        ("default", True),
        ([{"model": "claude-opus-5", "max_tokens": 99}], True),
        ([{"model": "claude-opus-5", "api_base": "http://127.0.0.1:1"}], False),
        (["gpt-6-luna"], False),
    ],
)
async def test_anthropics_fallbacks_go_through_and_a_gateways_do_not(provider, fallbacks, passes):
    async with pool(provider.entry("claude", CLAUDE)) as claude:
        await answer(*claude, messages(fallbacks=fallbacks))
    assert provider.requests[0].body.get("fallbacks") == (fallbacks if passes else None)


async def test_the_mark_of_a_fallback_at_anthropic_is_left_out_elsewhere(provider):
    turn = {"role": "assistant", "content": [{"type": "fallback"}, {"type": "text", "text": "Hi"}]}
    async with pool(provider.entry("gpt")) as gpt:
        await answer(*gpt, messages(messages=[*HELLO, turn, *HELLO]))
    assert provider.requests[0].body["messages"][1] == {"role": "assistant", "content": "Hi"}


@pytest.mark.parametrize("streamed", [False, True])
async def test_codex_is_told_the_phase_of_another_models_message(provider, streamed):
    provider.script(Say("Looking.", [ToolCall("exec_command", {})]), Say("Done."))
    async with pool(provider.entry("claude", CLAUDE)) as claude:
        replies = [await answer(*claude, responses(tools=[SHELL], stream=streamed)) for _ in range(2)]
    assert [reply["output"][0]["phase"] for reply in replies] == ["commentary", "final_answer"]


async def test_gpt_gets_back_the_phases_of_a_history_that_cannot_hold_them(provider):
    call = {"type": "tool_use", "id": "a", "name": "read", "input": {}}
    history = [
        *HELLO,
        {"role": "assistant", "content": [{"type": "text", "text": "Looking."}, call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "x"}]},
        {"role": "assistant", "content": "Done."},
        *HELLO,
    ]
    async with pool(provider.entry("gpt", SOL, reasoning_effort="low")) as gpt:
        await answer(*gpt, messages(messages=history).with_efforts(((0, "low"),)))
    said = [item for item in provider.requests[0].body["input"] if item.get("role") == "assistant"]
    assert [item["phase"] for item in said] == ["commentary", "final_answer"]


@pytest.mark.parametrize(
    ("make", "model"), [(messages, CLAUDE), (chat, CLAUDE), (responses, CLAUDE), (responses, SOL)]
)
async def test_a_stale_signature_is_refused_once_and_later_ones_are_kept(provider, make, model):
    def model_that_checks(received):
        if "stale-one" in str(received.body):
            return Fail(400, "Invalid `signature` in `thinking` block")
        return Say("Yes.", reasoning="Hm.", signature=f"fresh-{len(provider.requests)}")

    provider.script(Say("Yes.", reasoning="Hm.", signature="stale-one"))
    provider.default, history = model_that_checks, list(HELLO)
    extra = {"thinking": {"type": "adaptive"}} if make is messages else {}
    async with pool(provider.entry("one", model)) as one:
        for _ in range(3):
            reply = await answer(*one, make(**extra).with_history(history))
            said = reply.get("output") or [reply.get("choices", [{}])[0].get("message")]
            said = [{"role": "assistant", "content": reply["content"]}] if make is messages else said
            history = [*history, *said, *HELLO]
    assert ["stale-one" in str(sent.body) for sent in provider.requests] == [False, True, False, False]
    assert "fresh-3" in str(provider.requests[-1].body)


PDF = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}}


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        (messages(), {"type": "tool_result", "tool_use_id": "a", "content": [PDF]}),
        (chat(), {"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}}),
        (responses(), {"type": "input_file", "file_data": "data:application/pdf;base64,AAAA"}),
    ],
)
def test_a_pdf_goes_only_to_an_entry_that_reads_one(asked, part):
    cheap, claude = Entry(name="cheap", model="deepseek/deepseek-flash"), Entry(name="claude", model=CLAUDE)
    body = asked.with_history([{"role": "user", "content": [part]}]).body
    assert fitting_entries([cheap, claude], body, asked.api, False, 100) == [claude]
    assert fitting_entries([cheap], asked.body, asked.api, False, 100) == [cheap]
    with pytest.raises(NoFitError, match="PDF"):
        fitting_entries([cheap], body, asked.api, False, 100)

import pytest

from router.upstream.errors import UpstreamError
from tests.support.upstream_calls import HELLO, chat, drain, pool, responses
from tests.support.upstreams import Fail, Say

SYSTEM = [{"role": "system", "content": "Be brief."}, *HELLO]
DEVELOPER = [{"role": "developer", "content": "Be brief."}, *HELLO]
AS_USER = [{"role": "user", "content": "Be brief."}, *HELLO]
ANSWERED = {"role": "assistant", "content": "Hi"}


def fields_sent(received):
    return {
        name: value
        for name, value in received.body.items()
        if name != "model" and value not in (HELLO, "Hello")
    }


@pytest.mark.parametrize(
    ("model", "asked", "sent"),
    [
        ("openai/o3", chat(max_tokens=9, temperature=0, top_p=0.5), {"max_completion_tokens": 9}),
        ("openai/gpt-6.2-sol", chat(max_tokens=9, temperature=0), {"max_completion_tokens": 9}),
        ("openai/gpt-6.2-sol", responses(max_output_tokens=99, temperature=0), {"max_output_tokens": 99}),
        ("openai/o1-mini", chat(messages=SYSTEM), {"messages": AS_USER}),
        ("o1-preview-2024-09-12", chat(messages=DEVELOPER), {"messages": AS_USER}),
        ("openai/gpt-4o", chat(max_tokens=32000, temperature=0), {"max_tokens": 16384, "temperature": 0}),
        ("openai/gpt-4o", responses(reasoning={"effort": "low"}), {}),
        (
            "deepseek/x",
            chat(messages=DEVELOPER, max_completion_tokens=9),
            {"messages": SYSTEM, "max_tokens": 9},
        ),
    ],
)
async def test_known_quirks_cost_no_extra_call(provider, model, asked, sent):
    async with pool(provider.entry("e", model)) as (upstreams, entry):
        await upstreams.open(entry, asked)
    assert [fields_sent(received) for received in provider.requests] == [sent]


async def test_the_entrys_effort_beats_the_clients(provider):
    async with pool(provider.entry("e", "openai/o3", reasoning_effort="high")) as (upstreams, entry):
        await upstreams.open(entry, chat(reasoning_effort="low"))
        await upstreams.open(entry, responses(reasoning={"effort": "low", "summary": "auto"}))
    assert [fields_sent(received) for received in provider.requests] == [
        {"reasoning_effort": "high"},
        {"reasoning": {"effort": "high", "summary": "auto"}},
    ]


@pytest.mark.parametrize(
    ("asked", "message", "param", "sent"),
    [
        (
            chat(max_tokens=9),
            "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
            "max_tokens",
            {"max_completion_tokens": 9},
        ),
        (chat(temperature=0), "Unsupported value: 'temperature' does not support 0.", "temperature", {}),
        (chat(novel=1, seed=2), "Unrecognized request argument supplied: novel", None, {"seed": 2}),
        (chat(max_tokens=32000), "The valid range of max_tokens is [1, 8192]", None, {"max_tokens": 8192}),
        (chat(max_tokens=32000), "'max_tokens' is too large: the maximum context length is 8192", None, {}),
        (
            chat(messages=SYSTEM),
            "Unsupported value: 'messages[0].role' does not support 'system' with this model.",
            "messages[0].role",
            {"messages": AS_USER},
        ),
        (
            chat(messages=DEVELOPER),
            "messages[0].role: unknown variant `developer`",
            None,
            {"messages": SYSTEM},
        ),
        (
            chat(messages=[{**ANSWERED, "reasoning_content": "Hm"}]),
            "'messages.0': property 'reasoning_content' is unsupported",
            None,
            {"messages": [ANSWERED]},
        ),
        (
            chat(messages=[ANSWERED]),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
            None,
            {"messages": [{**ANSWERED, "reasoning_content": " "}]},
        ),
        (
            responses(reasoning={"effort": "low", "summary": "auto"}),
            "Unsupported parameter: 'reasoning.summary' is not supported with this model.",
            "reasoning.summary",
            {"reasoning": {"effort": "low"}},
        ),
    ],
)
async def test_a_refusal_is_learned_from_once(provider, asked, message, param, sent):
    provider.script(Fail(400, message, param=param))
    async with pool(provider.entry("unlisted")) as (upstreams, entry):
        for _ in range(2):
            assert (await upstreams.open(entry, asked)).text == "ok"
    assert [fields_sent(received) for received in provider.requests[1:]] == [sent, sent]


async def test_several_quirks_are_learned_in_one_request(provider):
    def strict(received):
        rejected = [name for name in ("stream_options", "top_p", "seed") if name in received.body]
        return Fail(422, f"Extra inputs are not permitted: '{rejected[0]}'") if rejected else Say("ok")

    provider.default = strict
    async with pool(provider.entry("unlisted")) as (upstreams, entry):
        assert b"ok" in await drain(await upstreams.open(entry, chat(stream=True, top_p=1, seed=1)))
    assert len(provider.requests) == 4


async def test_one_clients_rejected_value_does_not_cost_others_the_parameter(provider):
    provider.script(Fail(400, "Unsupported value: 'minimal'.", param="reasoning_effort"))
    async with pool(provider.entry("unlisted")) as (upstreams, entry):
        await upstreams.open(entry, chat(reasoning_effort="minimal"))
        await upstreams.open(entry, chat(reasoning_effort="high"))
    assert [received.body.get("reasoning_effort") for received in provider.requests] == [
        "minimal",
        None,
        "high",
    ]


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "Invalid 'temperature': decimal above maximum value.", param="temperature"),
        Fail(400, "Unsupported parameter: 'tools'.", param="tools"),
        Fail(400, "Unsupported value: 'utmost'.", param="reasoning_effort"),
        Fail(400, "This user is not allowed here."),
    ],
)
async def test_mistakes_and_essential_parameters_are_not_papered_over(provider, refusal):
    provider.script(refusal)
    async with pool(provider.entry("unlisted", reasoning_effort="utmost")) as (upstreams, entry):
        with pytest.raises(UpstreamError, match=refusal.message):
            await upstreams.open(entry, chat(temperature=5, user="me", tools=[{"type": "function"}]))
    assert len(provider.requests) == 1


async def test_adapting_gives_up_after_a_few_calls(provider):
    provider.default = lambda received: Fail(400, "Unknown parameter.", param=list(received.body)[-1])
    async with pool(provider.entry("unlisted")) as (upstreams, entry):
        with pytest.raises(UpstreamError, match="Unknown parameter"):
            await upstreams.open(entry, chat(**{f"field{number}": 1 for number in range(50)}))
    assert len(provider.requests) == 7

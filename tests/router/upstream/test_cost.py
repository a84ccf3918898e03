import json

import pytest

from plumbing.errors import ConfigError
from router.dialects.usage import Usage
from router.settings.pool import Entry, require_prices
from router.upstream.cost import cost_of
from tests.support.upstream_calls import chat, drain, messages, pool, responses
from tests.support.upstreams import Raw, Say

MILLION = 1_000_000
COUNTS = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
AT_THE_ENTRYS_PRICES = (1000 * 1 + 100 * 2) / MILLION


def entry(model, **fields):
    return Entry(name="it", model=model, **fields)


def listed(model, key):
    return entry(model).info.record[key]


def reply_with(streamed, **fields):
    part = "delta" if streamed else "message"
    reply = json.dumps({"choices": [{part: {"content": "Hi"}, "finish_reason": "stop"}], **fields})
    if streamed:
        return Raw(f"data: {reply}\n\ndata: [DONE]\n\n".encode(), content_type="text/event-stream")
    return Raw(reply.encode())


async def charged(provider, request, model=None, **fields):
    async with pool(provider.entry("first", model, **fields)) as (upstreams, first):
        answer = await upstreams.open(first, request)
        if request.streamed:
            await drain(answer)
    return answer


@pytest.mark.parametrize(
    ("model", "listed_as"),
    [
        ("bedrock/anthropic.claude-sonnet-5-5", "anthropic.claude-sonnet-5-5"),
        ("bedrock/us.anthropic.claude-sonnet-5-5", "us.anthropic.claude-sonnet-5-5"),
        ("bedrock/converse/eu.anthropic.claude-sonnet-5-5", "eu.anthropic.claude-sonnet-5-5"),
        ("bedrock/us-west-2/anthropic.claude-sonnet-5-5", "anthropic.claude-sonnet-5-5"),
        ("vertex_ai/claude-sonnet-5-5", "vertex_ai/claude-sonnet-5-5"),
        ("vertex_ai/gemini-2.5-pro", "gemini-2.5-pro"),
        ("vertex_ai_beta/gemini-2.5-flash", "gemini-2.5-flash"),
        ("openrouter/anthropic/claude-sonnet-5.5", "claude-sonnet-5-5"),
    ],
)
def test_a_model_is_priced_however_its_id_is_written(model, listed_as):
    assert entry(model).cost(1, 0) == pytest.approx(listed(listed_as, "input_cost_per_token"))
    assert min(entry(model).prices) > 0


@pytest.mark.parametrize(
    ("model", "fields", "missing"),
    [
        ("openai/not-listed", {}, "input_price and output_price"),
        ("openai/not-listed", {"input_price": 1.0}, "set output_price"),
        ("azure/claude-sonnet-5-5-of-ours", {}, "input_price"),
        ("bedrock/arn:aws:bedrock:us-east-1:1:application-inference-profile/abc", {}, "input_price"),
        ("bedrock/not-listed", {"api_base": "http://127.0.0.1:1"}, "input_price"),
        ("sagemaker/meta-textgeneration-llama-2-7b", {}, "input_price"),
        ("openai/mine", {"api_base": "https://gateway.example.com/v1"}, "input_price"),
        ("openai/mine", {"api_base": "http://127.0.0.1:1/v1", "api_key_env": "KEY"}, "input_price"),
    ],
)
def test_an_unknown_price_is_an_error_that_names_the_remedy(model, fields, missing):
    with pytest.raises(ConfigError, match=f"it has no known price.*{missing}"):
        require_prices([entry(model, **fields)])
    require_prices([entry(model, **fields | {"input_price": 0.0, "output_price": 0.0})])


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]", "192.168.1.7", "studio.local", "gpu"])
def test_ones_own_server_needs_no_price(host):
    assert entry("openai/mine", api_base=f"http://{host}:8080/v1").price_problem is None
    assert entry("ollama_chat/mine").price_problem is None


@pytest.mark.parametrize(
    ("model", "usage", "prices"),
    [
        ("gpt-6.2-sol", Usage(272_000, 10), {"input_cost_per_token": 272_000, "output_cost_per_token": 10}),
        (
            "gpt-6.2-sol",
            Usage(272_001, 10, cached_tokens=272_000, tiers=("priority",)),
            {
                "input_cost_per_token_above_272k_tokens_priority": 1,
                "cache_read_input_token_cost_above_272k_tokens_priority": 272_000,
                "output_cost_per_token_above_272k_tokens_priority": 10,
            },
        ),
        ("gpt-6-luna", Usage(0, 10, tiers=("flex",)), {"output_cost_per_token_flex": 10}),
        ("claude-sonnet-5-5", Usage(0, 10, tiers=("unheard-of",)), {"output_cost_per_token": 10}),
        ("claude-opus-5-5", Usage(0, 10, tiers=("fast", "us")), {"output_cost_per_token": 10 * 2 * 1.1}),
        (
            "claude-sonnet-5-5",
            Usage(1000, cache_write_tokens=1000, long_cache_write_tokens=600),
            {"cache_creation_input_token_cost": 400, "cache_creation_input_token_cost_above_1hr": 600},
        ),
        (
            "claude-haiku-5-5",
            Usage(150_000, cache_write_tokens=150_000, long_cache_write_tokens=150_000),
            {"cache_creation_input_token_cost_above_1hr_above_100k_tokens": 150_000},
        ),
    ],
)
def test_each_token_costs_what_the_catalog_lists_for_its_kind(model, usage, prices):
    expected = sum(listed(model, key) * count for key, count in prices.items())
    assert cost_of(usage, entry(model)) == pytest.approx(expected)


def test_prices_that_are_listed_by_range():
    short, long = listed("dashscope/qwen-flash", "tiered_pricing")
    for tokens, prices in (1000, short), (300_000, long):
        cost = cost_of(Usage(tokens), entry("dashscope/qwen-flash"))
        assert cost == pytest.approx(tokens * prices["input_cost_per_token"])


def test_an_unlisted_claude_has_anthropics_usual_cache_prices():
    usage = Usage(3 * MILLION, 0, MILLION, 0, 2 * MILLION, MILLION)
    assert cost_of(usage, entry("anthropic/newest", input_price=1.0)) == pytest.approx(0.1 + 1.25 + 2)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.5, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
        ({"cost": 0}, 0),
        ({"cost_in_usd_ticks": 2_500_000_000}, 0.25),
        ({"cost": -1}, AT_THE_ENTRYS_PRICES),
        ({"cost": "free"}, AT_THE_ENTRYS_PRICES),
        ({"cost": float("nan")}, AT_THE_ENTRYS_PRICES),
        ({"completion_tokens_details": {"reasoning_tokens": 50}}, AT_THE_ENTRYS_PRICES),
        ({"completion_tokens_details": {"reasoning_tokens": 50}, "total_tokens": 1150}, 1300 / MILLION),
    ],
)
async def test_a_reported_cost_and_reasoning_counted_apart(provider, streamed, usage, cost):
    provider.script(reply_with(streamed, usage=COUNTS | usage))
    assert (await charged(provider, chat(stream=streamed))).cost_usd == pytest.approx(cost)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("served", "multiple"), [("priority", 2), ("default", 1)])
async def test_the_tier_that_served_the_call_sets_its_price(provider, streamed, served, multiple):
    provider.script(reply_with(streamed, usage=COUNTS, service_tier=served))
    answer = await charged(provider, chat(stream=streamed, service_tier="priority"), "openai/gpt-6.2-sol")
    assert answer.cost_usd == pytest.approx(multiple * AT_THE_ENTRYS_PRICES)


@pytest.mark.parametrize(
    ("make", "model"), [(chat, "openai/first"), (responses, "openai/first"), (responses, "deepseek/first")]
)
async def test_a_stream_that_breaks_is_charged_for_what_it_wrote(provider, make, model):
    provider.script(Say("word " * 4000, break_after=400, ending="close"))
    async with pool(provider.entry("first", model)) as (upstreams, first):
        stream = await upstreams.open(first, make(stream=True))
        content = await drain(stream)
    events = [json.loads(line[5:]) for line in content.splitlines() if line.startswith(b"data:")]
    deltas = [
        event.get("delta") or event.get("choices", [{}])[0].get("delta", {}).get("content")
        for event in events
    ]
    written = len("".join(filter(None, deltas)))
    assert stream.usage is None and written > 1000
    assert stream.billed_usage.output_tokens == pytest.approx(written / 4, abs=1)


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_tool_call_without_usage_is_charged_for_its_arguments(provider, streamed):
    call = {"index": 0, "id": "1", "function": {"name": "write", "arguments": "x" * 40_000}}
    choice = {"delta" if streamed else "message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    provider.script(reply_with(streamed, choices=[choice]))
    answer = await charged(provider, chat(stream=streamed))
    assert answer.cost_usd == pytest.approx(10_000 * 2 / MILLION, rel=0.01)


def step(kind, input_tokens, output_tokens, **fields):
    return {"type": kind, "input_tokens": input_tokens, "output_tokens": output_tokens, **fields}


def listed_cost(model, input_tokens, output_tokens):
    return entry(model).cost(input_tokens, output_tokens)


HAIKU, OPUS = "claude-haiku-5-5", "claude-opus-5-5"
ANSWER = step("message", 1000, 100)


@pytest.mark.parametrize(
    ("steps", "billed"),
    [
        ([ANSWER], [(HAIKU, 1000, 100)]),
        ([step("compaction", 180_000, 3500), ANSWER], [(HAIKU, 180_000, 3500), (HAIKU, 1000, 100)]),
        ([step("compaction", 9000, 50)], [(HAIKU, 9000, 50), (HAIKU, 1000, 100)]),
        (
            [
                step("message", 60_000, 40),
                step("advisor_message", 800, 1600, model=OPUS),
                step("message", 61_000, 60),
            ],
            [(HAIKU, 60_000, 40), (OPUS, 800, 1600), (HAIKU, 61_000, 60)],
        ),
        ([step("message", 1000, 0), step("fallback_message", 1000, 100, model=OPUS)], [(OPUS, 1000, 100)]),
        (
            [step("message", 1000, 9), step("fallback_message", 1000, 100, model="unlisted")],
            [(HAIKU, 1000, 9), (HAIKU, 1000, 100)],
        ),
        ([7, {"type": ["odd"]}], [(HAIKU, 1000, 100)]),
    ],
)
def test_every_iteration_is_charged_at_its_own_models_price_and_tier(steps, billed):
    usage = Usage.from_anthropic({"input_tokens": 1000, "output_tokens": 100, "iterations": steps})
    assert cost_of(usage, entry(HAIKU)) == pytest.approx(sum(listed_cost(*each) for each in billed))
    assert usage.total.input_tokens == sum(tokens for _, tokens, _ in billed)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("make", [chat, responses, messages])
async def test_a_compaction_is_charged_whatever_the_client_speaks(provider, make, streamed):
    counts = {"input_tokens": 1000, "output_tokens": 100}
    usage = counts | {"iterations": [step("compaction", 180_000, 3500), ANSWER]}
    text = {"type": "text", "text": "Hi"}
    message = {"id": "1", "type": "message", "role": "assistant", "model": "first", "content": []}
    events = [
        {"type": "message_start", "message": message | {"usage": counts}},
        {"type": "content_block_start", "index": 0, "content_block": text | {"text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": text | {"type": "text_delta"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    whole = json.dumps(message | {"content": [text], "stop_reason": "end_turn", "usage": usage})
    provider.script(
        Raw(stream.encode(), content_type="text/event-stream") if streamed else Raw(whole.encode())
    )
    answer = await charged(provider, make(stream=streamed), "anthropic/first")
    assert answer.cost_usd == pytest.approx((181_000 * 1 + 3600 * 2) / MILLION)

"""Token counts as a provider reported them."""

from typing import Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from router.dialects.encoding import Json, objects, without

# OpenAI's two APIs differ only in their words for the tokens that were read and written.
CHAT_WORDS, RESPONSES_WORDS = ("prompt", "completion"), ("input", "output")

_USUAL_TIERS = (None, "auto", "default", "standard", "on_demand", "global", "not_available")
_TICKS_PER_USD = 10**10


class Usage(Struct, frozen=True):
    """`input_tokens` includes the cached and cache-write tokens, and `output_tokens` the reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cache_write_tokens: int = 0
    long_cache_write_tokens: int = 0
    """Those of the cache-write tokens that are kept for longer, at a higher price."""
    searches: int = 0
    tiers: tuple[str, ...] = ()
    """What changes all prices: a service tier such as `priority`, a speed or a region."""
    reported_usd: float | None = None
    iterations: tuple[Self, ...] = ()
    """Each billed step, if the provider took several, as in a compaction. The counts above leave some out."""
    model: str | None = None
    """The model that made an iteration, if the provider names it."""

    @property
    def total(self) -> Self:
        """The counts of every billed step."""
        return sum(self.iterations, type(self)()) if self.iterations else self

    def __add__(self, other: Self) -> Self:
        """The counts alone: calls to different entries have no common price."""
        mine, theirs = asdict(self), asdict(other)
        return type(self)(**{name: mine[name] + theirs[name] for name in mine if name.endswith("_tokens")})

    @classmethod
    def from_json(cls, usage: object, read: str, written: str, tier: object = None) -> Self | None:
        if not isinstance(usage, dict) or f"{read}_tokens" not in usage:
            return None
        input_tokens, output_tokens = _count(usage, f"{read}_tokens"), _count(usage, f"{written}_tokens")
        reasoning = _count(usage.get(f"{written}_tokens_details"), "reasoning_tokens")
        # xAI bills reasoning as output, but counts it only in the total.
        total = _count(usage, "total_tokens")
        if (total == input_tokens + output_tokens + reasoning) if total else (reasoning > output_tokens):
            output_tokens += reasoning
        details = _object(usage, f"{read}_tokens_details")
        return cls(
            input_tokens,
            output_tokens,
            _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens"),
            reasoning,
            _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens"),
            # OpenAI's field, and litellm's for Claude.
            _count(details.get("cache_write_tokens_details"), "ttl_12h_tokens")
            or _count(details.get("cache_creation_token_details"), "ephemeral_1h_input_tokens"),
            tiers=unusual_tiers(tier),
            reported_usd=reported_cost(usage),
        )

    @classmethod
    def from_anthropic(cls, usage: object) -> Self | None:
        if not isinstance(usage, dict) or "input_tokens" not in usage:
            return None
        cached = _count(usage, "cache_read_input_tokens")
        written = _count(usage, "cache_creation_input_tokens")
        whole = cls(
            _count(usage, "input_tokens") + cached + written,
            _count(usage, "output_tokens"),
            cached,
            _count(usage.get("output_tokens_details"), "thinking_tokens"),
            written,
            _count(usage.get("cache_creation"), "ephemeral_1h_input_tokens"),
            _count(usage.get("server_tool_use"), "web_search_requests"),
            unusual_tiers(*map(usage.get, ("service_tier", "speed", "inference_geo"))),
            reported_cost(usage),
        )
        steps = objects(usage.get("iterations"))
        if len(steps) <= 1 and all(step.get("type") == "message" for step in steps):
            return whole
        return replace(whole, iterations=whole._billed_steps(steps))

    def _billed_steps(self, steps: list[Json]) -> tuple[Self, ...]:
        kinds = [step.get("type") for step in steps]
        # The top-level counts are those of the answer. Only they say how long a stream's cache is kept.
        is_plain_answer = kinds.count("message") <= 1 and "fallback_message" not in kinds
        billed = [self] if is_plain_answer else []
        for step, kind in zip(steps, kinds, strict=True):
            counts = self.from_anthropic(without(step, "iterations"))
            if counts is None or (kind == "message" and is_plain_answer):
                continue
            # A model that declines before it has written anything is not paid.
            if kind != "message" or counts.output_tokens or "fallback_message" not in kinds:
                model = step.get("model")
                billed.append(replace(counts, model=model if isinstance(model, str) else None))
        return tuple(billed)

    def to_anthropic(self) -> Json:
        return {
            "input_tokens": max(self.input_tokens - self.cached_tokens - self.cache_write_tokens, 0),
            "output_tokens": self.output_tokens,
            "cache_read_input_tokens": self.cached_tokens,
            "cache_creation_input_tokens": self.cache_write_tokens,
        }

    def to_json(self, read: str, written: str) -> Json:
        return {
            f"{read}_tokens": self.input_tokens,
            f"{written}_tokens": self.output_tokens,
            "total_tokens": self.input_tokens + self.output_tokens,
            f"{read}_tokens_details": {
                "cached_tokens": self.cached_tokens,
                "cache_write_tokens": self.cache_write_tokens,
            },
            f"{written}_tokens_details": {"reasoning_tokens": self.reasoning_tokens},
        }


def unusual_tiers(*tiers: object) -> tuple[str, ...]:
    return tuple([tier for tier in tiers if tier not in _USUAL_TIERS and isinstance(tier, str)])


def reported_cost(usage: Json) -> float | None:
    """What xAI, or a gateway such as OpenRouter, says that the call cost."""
    if (ticks := _amount(usage.get("cost_in_usd_ticks"))) is not None:
        return ticks / _TICKS_PER_USD
    cost = _amount(usage.get("cost"))
    if cost is None or not usage.get("is_byok"):
        return cost
    # With the user's own key for the model's maker, `cost` is only the gateway's fee.
    makers = _amount(_object(usage, "cost_details").get("upstream_inference_cost"))
    return None if makers is None else cost + makers


def _object(holder: Json, key: str) -> Json:
    return value if isinstance(value := holder.get(key), dict) else {}


def _amount(value: object) -> float | None:
    return float(value) if isinstance(value, (int, float)) and 0 <= value < 2**53 else None


def _count(counts: object, key: str) -> int:
    if not isinstance(counts, dict) or key not in counts:
        return 0
    return int(value) if isinstance(value := counts[key], (int, float)) and 0 < value < 2**31 else 0

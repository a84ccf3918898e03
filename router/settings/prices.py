"""What a model's tokens cost, by their kind, the prompt's length, the service tier and the day."""

import math
import re
import time
from bisect import bisect_left
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import NamedTuple

from router.settings.catalog import INPUT, OUTPUT, TOKENS_PER_PRICE, ModelInfo, model_info

_READ, _WRITE = "cache_read_input_token_cost", "cache_creation_input_token_cost"
_HOUR_WRITE, _HALF_DAY_WRITE = f"{_WRITE}_above_1hr", f"{_WRITE}_above_12hr"
# Anthropic's usual multiples of the input price, for a Claude that the catalog has no cache prices for.
_CLAUDES_CACHE = {_READ: 0.1, _WRITE: 1.25, _HOUR_WRITE: 2.0}

# The catalog lists an introductory price with no end. Every price of these models doubles on that day
# (BerriAI/litellm discussion 39357 and pydantic/genai-prices pull 564, both from Google's price list).
_INTRODUCTORY = re.compile(r"((gemini|vertex_ai\w*|openrouter/google)/)?gemini-3\.[678]-flash")
_INTRODUCTORY_INPUT_PRICE = 0.75
_INTRODUCTORY_END = date(2027, 1, 1)

# Clients' logs add the size of the context window, or a snapshot's date, to a model's name.
_WINDOW, _SNAPSHOT = re.compile(r"\[\w+\]$"), re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


class Prices(NamedTuple):
    model: str
    input: float
    output: float
    """Both are USD per million tokens of a short prompt. The catalog's ratios give the other prices."""

    def cost(
        self,
        input: float = 0,
        cache_read: float = 0,
        cache_write: float = 0,
        cache_write_1h: float = 0,
        output: float = 0,
        *,
        prompt_tokens: float | None = None,
        tiers: tuple[str, ...] = (),
        searches: int = 0,
    ) -> float:
        """USD for one call. No token is in two counts, so `input` is the uncached input.

        For the counts of several calls, give the `prompt_tokens` of one: a long prompt makes a call dearer.
        """
        if prompt_tokens is None:
            prompt_tokens = input + cache_read + cache_write + cache_write_1h
        steps = info.long_context_steps if (info := model_info(self.model)) else ()
        passed = bisect_left(steps, prompt_tokens)
        scales = _scales(self.model, steps[passed - 1] if passed else 0, tiers)
        read = (
            input * scales.input
            + cache_read * scales.read
            + cache_write * scales.write
            + cache_write_1h * scales.long_write
        )
        tokens_usd = (read * self.input + output * scales.output * self.output) / TOKENS_PER_PRICE
        return tokens_usd + searches * scales.search_usd


def prices_of(model: str, day: date | None = None) -> Prices | None:
    """The list prices for a litellm id, or a name in a client's log, on a day in UTC. None if unlisted."""
    name = _listed_name(model)
    if name is None:
        return None
    input_price, output_price = listed_prices(name, day)
    return None if input_price is None else Prices(name, input_price, output_price or 0.0)


def listed_prices(litellm_id: str, day: date | None = None) -> tuple[float | None, float | None]:
    """USD per million input and output tokens, today unless a day is given."""
    info = model_info(litellm_id)
    if info is None:
        return None, None
    if _is_introductory(litellm_id, info) and (day or _today()) >= _INTRODUCTORY_END:
        return 2 * _INTRODUCTORY_INPUT_PRICE, 2 * (info.output_price or 0.0)
    return info.input_price, info.output_price


def _is_introductory(litellm_id: str, info: ModelInfo) -> bool:
    return info.input_price == _INTRODUCTORY_INPUT_PRICE and bool(_INTRODUCTORY.fullmatch(litellm_id))


def _today() -> date:
    return datetime.fromtimestamp(time.time(), UTC).date()


@lru_cache(maxsize=1024)
def _listed_name(model: str) -> str | None:
    plain = _WINDOW.sub("", model.lower())
    dashed = plain.replace(".", "-") if "claude" in plain else plain
    return next(
        (name for name in (model, plain, dashed, _SNAPSHOT.sub("", dashed)) if model_info(name)), None
    )


class _Scales(NamedTuple):
    """Each kind of token's price, as a multiple of the usual price of input or of output."""

    input: float
    read: float
    write: float
    long_write: float
    output: float
    search_usd: float


@lru_cache(maxsize=256)
def _scales(model: str, step: int, tiers: tuple[str, ...]) -> _Scales:
    record = info.record if (info := model_info(model)) else {}
    is_claude = model.startswith("anthropic/") or "claude" in model
    # The endings of the prices that apply, as in `input_cost_per_token_above_200k_tokens_flex`.
    suffixes = [f"_above_{step // 1000}k_tokens"] * bool(step) + [f"_{tier}" for tier in tiers]
    surcharge = math.prod(record.get("provider_specific_entry", {}).get(tier, 1) for tier in tiers)

    def scale(key: str, usual_key: str = INPUT) -> float:
        usual = record.get(usual_key)
        if usual and (exact := record.get(key + "".join(suffixes))):
            return float(surcharge * exact / usual)
        guess = _CLAUDES_CACHE.get(key, 1.0) if is_claude else 1.0
        multiple = record[key] / usual if usual and record.get(key) else guess
        for suffix in suffixes if usual else ():
            multiple *= record.get(usual_key + suffix, usual) / usual
        return float(surcharge * multiple)

    long_write = max(scale(_WRITE), scale(_HALF_DAY_WRITE if _HALF_DAY_WRITE in record else _HOUR_WRITE))
    search_usd = record.get("search_context_cost_per_query", {}).get("search_context_size_medium", 0)
    return _Scales(scale(INPUT), scale(_READ), scale(_WRITE), long_write, scale(OUTPUT, OUTPUT), search_usd)

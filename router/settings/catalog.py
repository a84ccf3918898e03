"""Prices, limits and abilities from litellm's bundled price map, read without importing litellm."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from classifier.litellm_files import price_map
from router.settings.newer_models import NEWER_MODELS

TOKENS_PER_PRICE = 1_000_000
INPUT, OUTPUT = "input_cost_per_token", "output_cost_per_token"

# They sign requests with their own SDK, and have no free models: a listed price of 0 is a missing one.
CLOUDS = ("bedrock", "sagemaker", "vertex_ai")

_LONG_CONTEXT = re.compile(rf"{INPUT}_above_(\d+)k_tokens")
# The catalog and model ids name some providers with an API or a family of models after them.
_PROVIDERS_VARIANT = re.compile(r"(?<=^vertex_ai)[-_].*|_(converse|chat)$")


@dataclass(frozen=True)
class ModelInfo:
    provider: str
    input_price: float | None
    output_price: float | None
    context_window: int | None
    retires: date | None
    long_context_steps: tuple[int, ...]
    """The numbers of input tokens above which a whole call costs more, in rising order."""
    record: Mapping[str, Any]
    """The price map's whole record, for flags such as `supports_reasoning`."""


@lru_cache(maxsize=1024)
def model_info(litellm_id: str) -> ModelInfo | None:
    record = _record(litellm_id) or _listed_without_prefix(litellm_id)
    if record is None and litellm_id.startswith("openrouter/"):
        # OpenRouter passes on the maker's price, and writes Claude's versions with a dot.
        makers_id = litellm_id.removeprefix("openrouter/")
        return model_info(makers_id) or model_info(makers_id.replace(".", "-"))
    if record is None:
        return None
    record = _ranges_as_steps(record.get("tiered_pricing", ())) | record
    provider, retires = plain_provider(record["litellm_provider"]), record.get("deprecation_date")
    is_priced = provider not in CLOUDS or record.get(INPUT) or record.get(OUTPUT)
    steps = (int(found[1]) * 1000 for key in record if (found := _LONG_CONTEXT.fullmatch(key)))
    return ModelInfo(
        provider=provider,
        input_price=_per_million(record.get(INPUT)) if is_priced else None,
        output_price=_per_million(record.get(OUTPUT)) if is_priced else None,
        context_window=record.get("max_input_tokens"),
        retires=date.fromisoformat(retires) if retires else None,
        long_context_steps=tuple(sorted(steps)),
        record=record,
    )


def plain_provider(name: str) -> str:
    return _PROVIDERS_VARIANT.sub("", name)


def _record(name: str) -> dict[str, Any] | None:
    record = NEWER_MODELS.get(name, {}) | price_map().get(name, {})
    return record if "litellm_provider" in record else None


def _listed_without_prefix(litellm_id: str) -> dict[str, Any] | None:
    """Many models are listed bare. An id may also name an API or a region: `bedrock/converse/…`."""
    prefix, _, rest = litellm_id.partition("/")
    provider = plain_provider(prefix)
    last = rest.rpartition("/")[2] if provider in CLOUDS else rest
    for name in (rest, f"{provider}/{last}", last):
        record = _record(name)
        if record and plain_provider(record["litellm_provider"]) == provider:
            return record
    return None


def _ranges_as_steps(ranges: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Prices that are listed by ranges of input tokens, under the names that the other records use."""
    return {
        f"{key}_above_{int(start) // 1000}k_tokens" if start else key: price
        for prices in ranges
        for start in prices.get("range", ())[:1]
        for key, price in prices.items()
        if key != "range"
    }


def _per_million(price_per_token: float | None) -> float | None:
    return None if price_per_token is None else round(price_per_token * TOKENS_PER_PRICE, 9)

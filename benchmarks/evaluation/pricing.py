"""Make a priced entry for a model that is known only by its name in the outcomes."""

import re
import statistics
from collections.abc import Mapping, Sequence
from typing import Literal

from router.settings.catalog import TOKENS_PER_PRICE, model_info
from router.settings.efforts import LEVELS
from router.settings.pool import Entry

CostBasis = Literal["recorded", "partly recorded", "configured", "catalog", "placeholder", "free"]

_EFFORT_SUFFIX = re.compile(rf"(.+?)[-_:@ (]+({'|'.join(LEVELS)})\)?", re.IGNORECASE)
_CATALOG_PREFIXES = ("", "gemini/", "deepseek/", "mistral/", "xai/", "azure/")
_PLACEHOLDER_PRICES = (1.0, 4.0)


def split_effort(name: str) -> tuple[str, str | None]:
    """Read "o1-high" as the model "o1" at the effort "high"."""
    match = _EFFORT_SUFFIX.fullmatch(name)
    return (match[1], match[2].lower()) if match else (name, None)


def configured_basis(entry: Entry) -> CostBasis:
    if entry.prices is None:
        return "free"
    return "catalog" if entry.input_price is None and entry.output_price is None else "configured"


def entries_for(names: Sequence[str], means: Mapping[str, float]) -> tuple[list[Entry], dict[str, CostBasis]]:
    # A recorded name never travels in a header, so the checks on a configured name are skipped.
    entries = {name: _catalog_entry(name) for name in names}
    listed = [entry.prices for entry in entries.values() if entry.prices]
    middle = [statistics.median(prices) for prices in zip(*listed or [_PLACEHOLDER_PRICES], strict=True)]
    basis: dict[str, CostBasis] = {}
    for name, entry in entries.items():
        known = {"name": name, "model": entry.model, "reasoning_effort": entry.reasoning_effort}
        basis[name] = "catalog" if entry.prices else "placeholder"
        if name in means:
            # The router cannot know a call's cost beforehand, so it expects the mean.
            per_call = {"input_price": 0.0, "output_price": means[name], "output_tokens": TOKENS_PER_PRICE}
            entries[name] = Entry.model_construct(None, **known, **per_call)
        elif not entry.prices:
            entries[name] = Entry.model_construct(
                None, **known, input_price=middle[0], output_price=middle[1]
            )
    return list(entries.values()), basis


def _catalog_entry(name: str) -> Entry:
    base, effort = split_effort(name)
    for model, model_effort in ((name, None), (base, effort)):
        for prefix in _CATALOG_PREFIXES:
            info = model_info(prefix + model)
            if info and info.output_price:
                reasons = info.record.get("supports_reasoning")
                effort = model_effort or ("medium" if reasons else None)
                return Entry.model_construct(name=name, model=prefix + model, reasoning_effort=effort)
    return Entry.model_construct(name=name, model=name)

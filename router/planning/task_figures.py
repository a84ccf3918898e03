"""What a whole agent task takes on each model at each effort, from published runs, at today's prices."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from router.settings.efforts import LEVELS, effort_sent
from router.settings.model_lines import line_and_version
from router.settings.pool import Entry

FIGURES_PATH = Path(__file__).with_suffix(".json")

# A task is priced at this many points of its growing context, so that long-context prices count.
_STAGES = 8
# Nearly all of an agent's input is cached, so a model that the catalog does not list gets the usual discount.
_USUAL_CACHE_PRICE = 0.1


class Figures(NamedTuple):
    """The means of one task. `input_tokens` includes the cached ones."""

    chance: float
    steps: float
    input_tokens: float
    cached_tokens: float
    output_tokens: float


class Estimate(NamedTuple):
    """A whole task on one entry. The chance and the steps are None when no published run speaks for it."""

    chance: float | None
    steps: float | None
    cost_usd: float
    source: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class _Published(NamedTuple):
    tasks: int
    usual: Figures
    models: Mapping[str, Mapping[str, Figures]]


@cache
def _published() -> _Published:
    stored = json.loads(FIGURES_PATH.read_bytes())
    models = {
        model: {effort: Figures(*figures) for effort, figures in efforts.items()}
        for model, efforts in stored["models"].items()
    }
    return _Published(stored["tasks"], Figures(*stored["usual"]), models)


def nearest_measured(model: str, measured: Iterable[str]) -> str | None:
    """The model itself, or else the latest measured one that came before it in its line."""
    line, version = line_and_version(model)
    earlier = [
        (found[1], name)
        for name in measured
        if (found := line_and_version(name))[0] == line and found[1] <= version
    ]
    return max(earlier)[1] if earlier else None


def effort_of(entry: Entry) -> str:
    """The entry's effort, or else the one that its provider applies."""
    listed = entry.info.record.get("default_reasoning_effort") if entry.info else None
    return effort_sent(entry) or listed or ("high" if "claude" in entry.model else "medium")


def estimate(entry: Entry) -> Estimate:
    published, effort = _published(), effort_of(entry)
    model = nearest_measured(entry.model, published.models) or nearest_measured(
        entry.prior or "", published.models
    )
    # More effort does no worse than less, but a run at high effort says nothing of a low one.
    reached = LEVELS[: LEVELS.index(effort) + 1] if effort in LEVELS else ()
    efforts = [each for each in reached if model and each in published.models[model]]
    if not model or not efforts:
        source = "No published runs cover this entry, so it is ranked by its price."
        return Estimate(None, None, usual_task_usd(entry), source)
    figures = published.models[model][efforts[-1]]
    source = f"Estimated from {published.tasks} published tasks that {model} ran at {efforts[-1]} effort."
    if line_and_version(model) != line_and_version(entry.model):
        source += " This model has no published runs of its own."
    return Estimate(figures.chance, figures.steps, task_usd(entry, figures), source)


def usual_task_usd(entry: Entry) -> float:
    """What the same tokens cost on any entry, which compares their prices."""
    return task_usd(entry, _published().usual)


def task_usd(entry: Entry, figures: Figures) -> float:
    """The context grows evenly to twice its mean, and what is not read from the cache is written to it."""
    cached_share = figures.cached_tokens / figures.input_tokens
    total = 0.0
    for stage in range(_STAGES):
        context = figures.input_tokens / figures.steps * (2 * stage + 1) / _STAGES
        total += _call_usd(entry, context, cached_share, figures.output_tokens / figures.steps)
    return total * figures.steps / _STAGES


def reading_usd(entry: Entry, tokens: int, warm: bool) -> float:
    """What a history costs on an entry that has it in its prompt cache, or that must write it there."""
    return _call_usd(entry, tokens, cached_share=float(warm))


def _call_usd(entry: Entry, context: float, cached_share: float, output: float = 0) -> float:
    prices, cached = entry.token_prices, context * cached_share
    rest = prices.cost(cache_write=context - cached, output=output, prompt_tokens=context)
    if entry.info is None:
        return rest + prices.cost(input=cached * _USUAL_CACHE_PRICE)
    return rest + prices.cost(cache_read=cached, prompt_tokens=context)

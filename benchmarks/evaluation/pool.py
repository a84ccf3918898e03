"""Match the models of recorded outcomes to pool entries, and say where each entry's cost comes from."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.evaluation.pricing import CostBasis, configured_basis, entries_for
from classifier.model_names import doubtful_names
from classifier.tasks import Outcome, Task, model_key
from plumbing.errors import SpecrouteError
from router.settings.config import Config, find_config, load_config
from router.settings.pool import Entry

_ASSUMPTIONS: Mapping[CostBasis, str] = {
    "partly recorded": "some tasks have no recorded cost, and count at the entry's mean",
    "configured": "the pool's prices and answer length, with the prompt's tokens",
    "catalog": "today's prices in litellm's catalog and a typical answer length",
    "placeholder": "no price is known, so a placeholder stands in; give prices with --config",
    "free": "no price is known, so the router counts them as free",
}


class PoolError(SpecrouteError):
    """The pool and the outcomes do not fit together."""


@dataclass(frozen=True)
class Pool:
    """`config.models` holds only the entries that have outcomes."""

    config: Config
    cost_basis: Mapping[str, CostBasis]
    recorded_costs: Mapping[str, float]  # the mean, for entries that have any
    spellings: Mapping[str, str]  # a model's name in the outcomes, to its entry's name
    configured: bool  # the entries come from a configuration, not from the outcomes
    notes: Sequence[str]

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.config.models]

    @property
    def costs_assumed(self) -> bool:
        return any(basis != "recorded" for basis in self.cost_basis.values())

    def outcomes(self, task: Task) -> dict[str, Outcome]:
        """The task's outcomes under the entries' names."""
        outcomes: dict[str, Outcome] = {}
        for model, outcome in task.outcomes.items():
            if name := self.spellings.get(model):
                outcomes[name] = outcomes[name].pooled_with(outcome) if name in outcomes else outcome
        return outcomes

    def cost(self, entry: Entry, outcome: Outcome, input_tokens: float) -> float:
        if outcome.cost_usd is not None:
            return outcome.cost_usd
        return self.recorded_costs.get(entry.name, entry.cost(input_tokens))

    def assumption_notes(self, entries: Sequence[str] = ()) -> list[str]:
        return [
            f"Costs are assumed, not measured, for {list_names(names)}: {assumption}."
            for basis, assumption in _ASSUMPTIONS.items()
            if (names := [name for name in entries or self.names if self.cost_basis[name] == basis])
        ]


def list_names(names: Iterable[str], most: int = 8) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def match_pool(tasks: Sequence[Task], config_path: Path | None) -> Pool:
    """The configured entries that have outcomes; with no configured pool, every model of the outcomes."""
    return pool_for(tasks, load_config(config_path, uses=()), config_path)


def pool_for(tasks: Sequence[Task], config: Config, config_path: Path | None) -> Pool:
    models = list(dict.fromkeys(model for task in tasks for model in task.outcomes))
    configured = config.models if "models" in config.model_fields_set else ()
    spellings = _spellings(models, configured)
    if configured and not spellings and config_path is not None:
        raise PoolError(
            f"{config_path}: no entry has outcomes. The pool has {list_names(e.name for e in configured)}; "
            f"the outcomes have {list_names(models, 30)}. Match them by `name` or `aliases`."
        )
    notes = []
    if spellings:
        entries = [entry for entry in configured if entry.name in spellings.values()]
        if absent := [entry.name for entry in configured if entry not in entries]:
            notes.append(f"Left out, with no outcomes under their name or aliases: {list_names(absent)}.")
    else:
        first_spellings: dict[str, str] = {}
        spellings = {model: first_spellings.setdefault(model_key(model), model) for model in models}
        entries = []
        if configured:
            notes.append(f"No entry of {find_config()} has outcomes, so every recorded model is an entry.")
    means, complete = _recorded_costs(tasks, spellings)
    if is_configured := bool(entries):
        basis = {entry.name: configured_basis(entry) for entry in entries}
    else:
        entries, basis = entries_for(list(dict.fromkeys(spellings.values())), means)
    for name in means:
        basis[name] = "recorded" if name in complete else "partly recorded"
    return Pool(
        _with_entries(config, entries), basis, means, spellings, is_configured, notes + doubtful_names(tasks)
    )


def _spellings(models: Sequence[str], entries: Sequence[Entry]) -> dict[str, str]:
    loose = {key: entry.name for entry in entries for key in entry.ref.keys}
    exact = {name: entry.name for entry in entries for name in (entry.name, *entry.aliases)}
    matches = {model: exact.get(model) or loose.get(model_key(model)) for model in models}
    return {model: name for model, name in matches.items() if name}


def _recorded_costs(tasks: Sequence[Task], spellings: Mapping[str, str]) -> tuple[dict[str, float], set[str]]:
    """Each entry's mean recorded cost, and the entries that have a cost on every outcome."""
    costs: dict[str, list[float]] = defaultdict(list)
    incomplete = set()
    for task in tasks:
        for model in task.outcomes.keys() & spellings.keys():
            if (cost := task.outcomes[model].cost_usd) is None:
                incomplete.add(spellings[model])
            else:
                costs[spellings[model]].append(cost)
    return {name: statistics.fmean(values) for name, values in costs.items()}, costs.keys() - incomplete


def _with_entries(config: Config, entries: Sequence[Entry]) -> Config:
    default = config.routing.default
    if not any(default in (entry.name, *entry.aliases) for entry in entries):
        default = None
    routing = config.routing.model_copy(update={"default": default})
    return Config.model_construct(
        models=tuple(entries), lint=config.lint, routing=routing, verify=config.verify
    )

"""Match whole-task outcomes to a pool. An entry with none of its own borrows its predecessor's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.evaluation.pool import Pool, PoolError, list_names, pool_for
from benchmarks.evaluation.pricing import split_effort
from classifier.tasks import Outcome, Task, model_key
from router.planning.task_figures import Figures, effort_of, nearest_measured, task_usd
from router.settings.config import Config, load_config
from router.settings.defaults import default_pool
from router.settings.pool import Entry


class Matched(NamedTuple):
    pool: Pool
    tasks: Sequence[Task]
    """With a further outcome for each entry that borrows."""
    columns: Mapping[str, str]
    """Each entry's name in the outcomes as they were given."""


def are_whole_tasks(tasks: Sequence[Task]) -> bool:
    """Whether the outcomes have costs, and either count an agent's steps or trials or have no prompts."""
    outcomes = [outcome for task in tasks for outcome in task.outcomes.values()]
    return any(outcome.cost_usd is not None for outcome in outcomes) and (
        any(outcome.agent_run for outcome in outcomes) or not any(task.prompt.strip() for task in tasks)
    )


def match_whole_tasks(tasks: Sequence[Task], config_path: Path | None, keys: Sequence[str] = ()) -> Matched:
    """`keys` names the providers whose default pool is to be replayed."""
    config = _config(config_path, keys)
    recorded = list(dict.fromkeys(column for task in tasks for column in task.outcomes))
    entries = config.models if "models" in config.model_fields_set else ()
    lenders = {entry: column for entry in entries if (column := _lender(entry, recorded))}
    if keys and not lenders:
        raise PoolError(
            f"The outcomes cover no entry of the default pool for {' and '.join(keys)}. "
            "They must name a model and its effort, such as gpt-5.6-sol@high, "
            f"and they have {list_names(recorded)}."
        )
    tasks = [replace(task, outcomes={**task.outcomes, **_borrowed(task, lenders)}) for task in tasks]
    pool = pool_for(tasks, config, config_path)
    if uncosted := [name for name in pool.names if name not in pool.recorded_costs]:
        raise PoolError(
            f"No cost is recorded for {list_names(uncosted)}, and a whole task's cost cannot be assumed. "
            "Add cost_usd to the outcomes, or name only the other entries with --config."
        )
    columns = {name: column for column, name in pool.spellings.items()}
    columns |= {entry.name: column for entry, column in lenders.items()}
    notes = [*pool.notes, *_borrowing_note(lenders)]
    return Matched(replace(pool, notes=notes), tasks, columns)


def _config(path: Path | None, keys: Sequence[str]) -> Config:
    config = load_config(path, uses=())
    if not keys:
        return config

    def has_key(entry: Entry) -> bool:
        return entry.provider in keys

    return config.model_copy(update={"models": tuple(filter(has_key, default_pool(has_key)))})


def _lender(entry: Entry, recorded: Sequence[str]) -> str | None:
    if any(model_key(column) in entry.ref.keys for column in recorded):
        return None
    at_its_effort = {
        split_effort(column)[0]: column for column in recorded if split_effort(column)[1] == effort_of(entry)
    }
    model = nearest_measured(entry.model, at_its_effort) or nearest_measured(entry.prior or "", at_its_effort)
    return at_its_effort[model] if model else None


def _borrowed(task: Task, lenders: Mapping[Entry, str]) -> dict[str, Outcome]:
    return {
        entry.name: _repriced(task.outcomes[column], entry)
        for entry, column in lenders.items()
        if column in task.outcomes
    }


def _repriced(outcome: Outcome, entry: Entry) -> Outcome:
    run = outcome.agent_run
    if not (run and run.steps and run.input_tokens and entry.prices):
        return outcome
    return replace(outcome, cost_usd=task_usd(entry, Figures(outcome.passed, *run)))


def _borrowing_note(lenders: Mapping[Entry, str]) -> list[str]:
    pairs = list_names((f"{entry.name} from {column}" for entry, column in lenders.items()), most=12)
    note = (
        f"These entries borrow their outcomes: {pairs}. Where the outcomes count tokens, those are priced "
        "as the entry's; elsewhere the recorded cost stands."
    )
    return [note] if lenders else []

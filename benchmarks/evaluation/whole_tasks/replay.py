"""What each way through a task would have given, when the lineup is fitted on other repositories.

No record shows one model carrying on another's work, so a hand-over is modelled from the two whole runs.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.evaluation.baselines import contenders
from benchmarks.evaluation.folds import split_by_group
from benchmarks.evaluation.pool import Pool, PoolError
from benchmarks.evaluation.recorded import Played, Recorded, tabulate_outcomes
from benchmarks.evaluation.whole_tasks.efforts import smoothed
from benchmarks.evaluation.whole_tasks.pool import Matched
from classifier.tasks import Task
from router.planning.lineup import WORKER_SHARE, Lineup, line_up
from router.planning.task_figures import Estimate
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP, Entry

CHEAP_FIRST, STRONG_ALONE, WORKER_ALONE = "cheap-first", "strong-alone", "worker-alone"
POLICIES = (AUTO, CHEAP_FIRST, STRONG_ALONE, WORKER_ALONE, AUTO_CHEAP, AUTO_BEST)

# The share of the gap in quality that a move up with a trimmed history recovers: the lower end of the range
# that summaries of "The Handoff Tax" (arXiv 2608.24358) give.
RECOVERED = 0.64
# About what an agent has read by its first edit.
_HAND_DOWN_TOKENS = 40_000
_SWE_BENCH_ID = re.compile(r"(.+__.+)-\d+")


class Way(NamedTuple):
    """`opener` works until the first edit, `doer` does the rest, and each caught failure moves one up."""

    doer: str
    opener: str | None = None
    above: tuple[str, ...] = ()

    @property
    def entries(self) -> list[str]:
        return [*filter(None, [self.opener]), self.doer, *self.above]


class Range(NamedTuple):
    none_caught: Played
    all_caught: Played


class LinedUpFold(NamedTuple):
    rows: Sequence[int]
    lineup: Lineup | None


@dataclass(frozen=True)
class WholeTaskReplay:
    pool: Pool
    tasks: Sequence[Task]
    recorded: Recorded
    folds: Sequence[LinedUpFold]
    ways: Sequence[Mapping[str, Way]]  # by task, then policy
    played: Mapping[str, Range]


def replay_whole_tasks(matched: Matched) -> WholeTaskReplay:
    pool = matched.pool
    tasks = [task for task in matched.tasks if pool.outcomes(task)]
    if len(tasks) < 2:
        raise PoolError("A replay needs at least two tasks, since each is judged by figures from the others.")
    recorded = tabulate_outcomes(pool, tasks, [0] * len(tasks))
    groups = list(map(_repository, tasks))
    folds = []
    ways: dict[int, Mapping[str, Way]] = {}
    for rows in split_by_group(groups if len(set(groups)) > 1 else list(map(str, range(len(tasks))))):
        training = sorted(set(range(len(tasks))) - set(rows))
        estimates = _estimates(matched, [tasks[row] for row in training], recorded, training)
        fold, fold_ways = _line_up_fold(pool, estimates, recorded, rows)
        folds.append(fold)
        ways.update(zip(rows, fold_ways, strict=True))
    if not any(ways.values()):
        raise PoolError("No entry ran in more than one group of tasks, so there is nothing to replay.")
    by_task = [ways[row] for row in range(len(tasks))]
    played = {
        policy: _play(recorded, [each.get(policy) for each in by_task])
        for policy in POLICIES
        if any(policy in each for each in by_task)
    }
    return WholeTaskReplay(pool, tasks, recorded, folds, by_task, played)


def _repository(task: Task) -> str:
    """A task with no group of its own may still name its repository in its id, as SWE-bench's do."""
    named = task.group == task.task_id and _SWE_BENCH_ID.fullmatch(task.task_id)
    return named[1] if named else task.group


def _estimates(
    matched: Matched, tasks: Sequence[Task], recorded: Recorded, rows: Sequence[int]
) -> dict[str, Estimate]:
    training = Recorded(recorded.names, recorded.passed[rows], recorded.cost[rows])
    own = {training.names[column]: training.always(column) for column in contenders(training)}
    # Efforts that are not in the pool still help to smooth those that are.
    passes: dict[str, list[float]] = {}
    for task in tasks:
        for column, outcome in task.outcomes.items():
            passes.setdefault(column, []).append(outcome.passed)
    rates = {column: float(np.mean(each)) for column, each in passes.items()}
    chances = smoothed(rates | {matched.columns[name]: played.pass_rate for name, played in own.items()})
    return {
        name: Estimate(chances[matched.columns[name]], None, played.mean_cost, "Fitted on the other folds.")
        for name, played in own.items()
    }


def _line_up_fold(
    pool: Pool, estimates: Mapping[str, Estimate], recorded: Recorded, rows: Sequence[int]
) -> tuple[LinedUpFold, list[Mapping[str, Way]]]:
    """Each task is decided among the entries that ran it."""

    @cache
    def lineup_among(ran: tuple[bool, ...]) -> Lineup | None:
        pairs = zip(pool.config.models, ran, strict=True)
        entries = [entry for entry, did_run in pairs if did_run and entry.name in estimates]
        return line_up(entries, pool.config.routing, published=estimates) if entries else None

    lineups = [lineup_among(tuple(ran)) for ran in recorded.ran[rows].tolist()]
    ways = [_ways(lineup, pool.config.routing.ladder) if lineup else {} for lineup in lineups]
    return LinedUpFold(rows, lineup_among((True,) * len(recorded.names))), ways


def _ways(lineup: Lineup, moves: bool) -> Mapping[str, Way]:
    def climbing(doer: Entry, opener: str | None = None) -> Way:
        above, entry = [], doer
        while higher := lineup.above(entry):
            above.append((entry := higher).name)
        return Way(doer.name, opener, tuple(above))

    strong, worker = lineup.strong, lineup.worker
    hands_down = worker and lineup.hand_down_pays(_HAND_DOWN_TOKENS)
    ordinary = climbing(worker, strong.name) if worker and hands_down else climbing(strong)
    return {
        AUTO: ordinary if moves else Way(strong.name),
        CHEAP_FIRST: climbing(lineup.cheap_start) if moves else Way(strong.name),
        STRONG_ALONE: Way(strong.name),
        AUTO_CHEAP: Way(lineup.cheapest.name),
        AUTO_BEST: Way(lineup.best.name),
    } | ({WORKER_ALONE: Way(worker.name)} if worker else {})


def _play(recorded: Recorded, ways: Sequence[Way | None]) -> Range:
    columns = {name: column for column, name in enumerate(recorded.names)}
    results = np.full((len(ways), 4), np.nan)
    for row, way in enumerate(ways):
        if way is None:
            continue
        passes, costs = recorded.passed[row], recorded.cost[row]
        # The opener's start is paid for, and earns no credit.
        passed, cost = passes[columns[way.doer]], costs[columns[way.doer]]
        if way.opener:
            cost = WORKER_SHARE * cost + (1 - WORKER_SHARE) * costs[columns[way.opener]]
        results[row, :2] = passed, cost
        for name in way.above:
            cost += (1 - passed) * costs[columns[name]]
            # The gap keeps its sign: counting only the wins would make a fresh try of the hand-over.
            passed += RECOVERED * (passes[columns[name]] - passed)
        results[row, 2:] = passed, cost
    return Range(Played(*results.T[:2]), Played(*results.T[2:]))

"""Judge the agents' ladder. Each entry's first try is replayed; nobody recorded what its next ones did."""

from collections.abc import Mapping

import numpy as np

from benchmarks.evaluation.evaluate import Evaluation
from benchmarks.evaluation.policy_tables import Row, with_estimates
from benchmarks.evaluation.recorded import NO_CALL, Plans, Played, Recorded
from benchmarks.report.study import Column, Table
from benchmarks.statistics import Floats
from classifier.recent import USUAL_REPAIR
from router.inspection.events import Ask
from router.planning.predictions import Prediction, predict
from router.planning.terrain import Terrain
from router.settings.config import Config

LADDER = "ladder"
_FOR_A_TEST = Ask(0, (), about_tests=True)


def ladder_table(evaluation: Evaluation) -> Table:
    recorded, tries = evaluation.recorded, evaluation.pool.config.routing.stall_runs
    plans = {
        f"always:{name}": np.full((len(evaluation.tasks), 1), column, dtype=np.int16)
        for column, name in enumerate(recorded.names)
        if recorded.ran[:, column].any()
    }
    plans[LADDER] = _rungs(evaluation)
    # A second try cannot be expected to pass a task that no model has passed.
    repairs = USUAL_REPAIR * (np.nanmax(recorded.passed, axis=1) > 0)
    without, assumed = _in_a_loop(recorded, tries, 0 * repairs), _in_a_loop(recorded, tries, repairs)
    rows: list[Row] = [{"policy": name} for name in plans]
    measures = [_measures(without.play(plan), assumed.play(plan)) for plan in plans.values()]
    columns = [
        Column("policy", "policy"),
        Column("pass_rate", "pass rate, replayed", "rate"),
        Column("cost_usd", "cost per task", "usd"),
        Column("pass_rate_with_repairs", "with assumed repairs", "rate"),
        Column("cost_usd_with_repairs", "cost per task", "usd"),
    ]
    note = (
        f"Each entry gets {tries} tries (stall_runs). Replayed: the rungs that the router picks, and each "
        "entry's first try. Assumed: a later try costs as much as the first, with no prompt cache, and "
        f"repairs nothing (left) or {USUAL_REPAIR:.0%} of failures on tasks that some entry passes (right; "
        "the median on aider's polyglot leaderboard). An agent's own prompt and tool calls are left out."
    )
    if evaluation.hidden_tests:
        note += " Some prompts show no test, so this also assumes that the agent can run the hidden ones."
    return Table(LADDER, "In an agent's loop", columns, with_estimates(rows, measures), note)


def _rungs(evaluation: Evaluation) -> Plans:
    config, names = evaluation.pool.config, evaluation.recorded.names
    plans = np.full(evaluation.recorded.passed.shape, NO_CALL, dtype=np.int16)
    for fold in evaluation.folds:
        for row, ran in zip(fold.rows, evaluation.recorded.ran[fold.rows].tolist(), strict=True):
            task = evaluation.routing[row]
            allowed = [name for name, has_outcome in zip(names, ran, strict=True) if has_outcome]
            rungs = _rungs_for(config, predict(config, fold.classifier, task), allowed)
            rungs = rungs[:1] if task.unpassable else rungs
            plans[row, : len(rungs)] = [names.index(name) for name in rungs]
    return plans


def _rungs_for(config: Config, predictions: Mapping[str, Prediction], allowed: list[str]) -> list[str]:
    if not predictions:
        return allowed[:1]
    terrain = Terrain(
        config, allowed, lambda: allowed[0], file_at=lambda _: None, predict=lambda _: predictions
    )
    return terrain.rungs(_FOR_A_TEST, first_edit=None, warm=None)


def _in_a_loop(recorded: Recorded, tries: int, repairs: Floats) -> Recorded:
    """What each entry gives over a whole rung."""
    failing, cost = 1 - recorded.passed, recorded.cost.copy()
    for _ in range(tries - 1):
        cost += failing * recorded.cost
        failing = failing * (1 - repairs[:, np.newaxis])
    return Recorded(recorded.names, 1 - failing, cost)


def _measures(without: Played, assumed: Played) -> dict[str, Floats]:
    return {
        "pass_rate": without.passed,
        "cost_usd": without.cost,
        "pass_rate_with_repairs": assumed.passed,
        "cost_usd_with_repairs": assumed.cost,
    }

"""What a reader must know before trusting an evaluation's figures."""

from collections.abc import Iterator

import numpy as np

from benchmarks.evaluation.evaluate import Evaluation, has_one_group
from benchmarks.evaluation.pool import list_names
from benchmarks.report.cells import counted

_FEW_TASKS = 100
_COST_MISMATCH = 3


def training_warning(evaluation: Evaluation) -> str | None:
    if not evaluation.trained_on:
        return None
    return (
        f"{evaluation.trained_on:,} of the {len(evaluation.tasks):,} tasks were among the classifier's "
        "training data, so its figures are too good. Leave out --classifier to cross-validate."
    )


def caveats(evaluation: Evaluation) -> list[str]:
    pool = evaluation.pool
    return [
        *filter(None, [training_warning(evaluation)]),
        *pool.notes,
        *pool.assumption_notes(),
        *_of_the_tasks(evaluation),
        *_of_the_router(evaluation),
    ]


def _of_the_tasks(evaluation: Evaluation) -> Iterator[str]:
    count = len(evaluation.tasks)
    if count < _FEW_TASKS:
        yield f"With only {counted(count, 'task')}, even the intervals are rough."
    if evaluation.hidden_tests:
        yield (
            f"{evaluation.hidden_tests:,} of the {count:,} prompts hold no test file, so the router could "
            "not tell a failed answer: every escalation plan is an upper bound."
        )
    if evaluation.left_out:
        yield f"Left out: {counted(evaluation.left_out, 'task')} on which no entry of the pool ran."
    if with_gaps := int((~evaluation.recorded.ran.all(axis=1)).sum()):
        yield (
            f"Some entry did not run on {counted(with_gaps, 'task')}. There the router chooses among "
            "those that did, and each entry is scored on its own tasks."
        )
    if evaluation.cross_validated and has_one_group(evaluation.tasks):
        yield "All tasks are in one group, so the folds split it, and similar tasks flatter the result."


def _of_the_router(evaluation: Evaluation) -> Iterator[str]:
    config = evaluation.pool.config
    if unpassable := sum(task.unpassable for task in evaluation.routing):
        action = "rejects them at no cost" if config.lint.on_unpassable == "reject" else "makes one call"
        yield (
            f"Unpassable files: {unpassable:,}. The router {action}, and they count as tasks; "
            "the single entries, the mix and the heuristic pay for them."
        )
    if unpredicted := int(np.isnan(evaluation.replay.p_pass).all(axis=1).sum()):
        yield (
            f"The classifier was not trained on prompts without a test file: {unpredicted:,} went to the "
            "default entry."
        )
    if evaluation.replay.extrapolated:
        yield f"The classifier was extrapolating on {counted(evaluation.replay.extrapolated, 'task')}."
    tokens = float(np.mean([task.input_tokens for task in evaluation.routing]))
    misjudged = [
        name
        for name, cost in evaluation.pool.recorded_costs.items()
        if not cost / _COST_MISMATCH <= config.entry(name).cost(tokens) <= cost * _COST_MISMATCH
    ]
    if misjudged:
        yield (
            f"The router expects a cost far from the recorded one for {list_names(misjudged)}. "
            "Set input_price, output_price and output_tokens in the pool."
        )

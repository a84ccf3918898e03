"""Measure the router on the public outcomes, and print the figures for docs/evidence.md.

python -m scripts.public_results DATA

The rows for `auto` and `auto-verified` flatter the router, whose constants were chosen on these sets.
`scripts.tune_routing` gives the fair ones.
"""

import argparse
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.evaluation import policy_tables
from benchmarks.evaluation.baselines import blend
from benchmarks.evaluation.evaluate import Evaluation, evaluate
from benchmarks.evaluation.pool import match_pool
from benchmarks.evaluation.prediction_tables import pair_table, prediction_table
from benchmarks.report.cells import format_cell, format_number
from benchmarks.statistics import Estimate, bootstrap_mean
from classifier.outcomes import read_outcomes
from router.settings.pool import AUTO, AUTO_VERIFIED

_POOLS = Path("examples/pools")
_CLAUDE, _CHEAP = "claude-3.5-sonnet", "deepseek-v2.5"


class Result(NamedTuple):
    set: str
    measure: str
    reference: str
    measured: str


def _evaluate(data: Path, name: str, pool_name: str | None = None) -> Evaluation:
    tasks = read_outcomes([data / f"{name}.jsonl.gz"])
    return evaluate(tasks, match_pool(tasks, _POOLS / f"{pool_name}.toml" if pool_name else None))


def _aucs(evaluation: Evaluation) -> dict[str, Estimate]:
    rows = prediction_table(evaluation).rows
    return {str(row["entry"]): auc for row in rows if isinstance(auc := row["auc"], Estimate)}


def _mean_auc(evaluation: Evaluation) -> float:
    return statistics.fmean(auc.value for auc in _aucs(evaluation).values())


def _gain_at_half(evaluation: Evaluation, entry: str) -> str:
    budget = evaluation.played[f"always:{entry}"].mean_cost / 2
    curve = sorted(policy_tables.sweep_points(evaluation, AUTO).values(), key=lambda played: played.mean_cost)
    gain = bootstrap_mean(blend(curve, budget).passed - evaluation.random_mix(budget).passed)
    assert gain is not None
    return format_cell(gain, "points")


def _offer(evaluation: Evaluation, policy: str) -> str:
    played = evaluation.played[policy]
    return f"{played.pass_rate:.1%} for {format_number(played.mean_cost * 1000, 'usd')}"


def _at_the_defaults(name: str, evaluation: Evaluation) -> Iterator[Result]:
    best = f"{evaluation.best_single}: {_offer(evaluation, f'always:{evaluation.best_single}')}"
    yield Result(name, f"`{AUTO}`", best, _offer(evaluation, AUTO))
    cascade = [policy for policy in evaluation.played if policy.startswith("escalate:")][-2]
    reference = f"all but the dearest entry, in order of price: {_offer(evaluation, cascade)}"
    yield Result(name, f"`{AUTO_VERIFIED}`", reference, _offer(evaluation, AUTO_VERIFIED))


def _duo_results(data: Path, duo: Evaluation) -> Iterator[Result]:
    name = "webapp1k-duo"
    auc = _mean_auc(_evaluate(data, name))
    yield Result(name, "mean AUC of six models", ".5 (chance)", f"{auc:.3f}")
    measure = "points over a random mix at half of Claude's cost"
    yield Result(name, measure, "0", _gain_at_half(duo, _CLAUDE))
    yield from _at_the_defaults(name, duo)


def _single_results(data: Path) -> Iterator[Result]:
    name = "webapp1k-single"
    single = _evaluate(data, name, "webapp1k")
    yield Result(name, f"AUC of {_CHEAP}", ".5 (chance)", format_cell(_aucs(single)[_CHEAP], "number"))
    yield from _at_the_defaults(name, single)


def _text_results(data: Path) -> Iterator[Result]:
    for name, reference in (("routellm-gsm8k", ".622"), ("routellm-mmlu", ".603")):
        apgr = pair_table(_evaluate(data, name, "routellm")).rows[0]["apgr"]
        yield Result(name, "APGR", f"{reference} (RouteLLM's best)", format_cell(apgr, "number"))
    gain = _gain_at_half(_evaluate(data, "livecodebench", "livecodebench"), "o1-high")
    yield Result("livecodebench", "points over a random mix at half of o1-high's cost", "0", gain)
    name = "swebench-verified"
    swebench = _evaluate(data, name)
    yield Result(name, "mean AUC of 16 models", ".5 (chance)", f"{_mean_auc(swebench):.3f}")
    measure = f"points over a random mix at half of {swebench.best_single}'s recorded cost"
    yield Result(name, measure, "0", _gain_at_half(swebench, swebench.best_single))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the outcome files")
    args = parser.parse_args()
    duo = _evaluate(args.data, "webapp1k-duo", "webapp1k")
    results = [*_duo_results(args.data, duo), *_single_results(args.data), *_text_results(args.data)]
    print(tabulate(results, Result._fields, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()

"""`specroute eval`: replay recorded outcomes through the router."""

import argparse
import sys
from pathlib import Path

from benchmarks.evaluation.caveats import training_warning
from benchmarks.evaluation.decisions import holds_decisions, write_decisions
from benchmarks.evaluation.evaluate import Evaluation, evaluate
from benchmarks.evaluation.pool import match_pool
from benchmarks.evaluation.summary import summarize
from benchmarks.report.arguments import add_outcomes, output_file, refuse_to_overwrite
from benchmarks.report.cells import format_number
from benchmarks.report.output import add_output_arguments, show
from classifier.model import Classifier
from classifier.outcomes import read_outcomes
from classifier.storage import load_classifier, load_shipped
from plumbing.files import require_replaceable
from router.settings.pool import AUTO, POLICIES
from specroute.commands.numbers import dollars, fraction, whole_number
from specroute.commands.options import add_config

_ROUNDING = 1e-12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_outcomes(parser)
    add_config(parser)
    parser.add_argument(
        "--classifier",
        metavar="FILE",
        help="judge this classifier, or `shipped`, instead of cross-validating",
    )
    parser.add_argument(
        "--policy", choices=POLICIES, default=AUTO, help="the policy that is listed and gated (default: auto)"
    )
    parser.add_argument(
        "--decisions", type=output_file, metavar="FILE", help="list every decision, as JSON Lines or .csv"
    )
    parser.add_argument(
        "--min-pass-rate", type=fraction, metavar="RATE", help="exit 1 below this pass rate, such as 0.8"
    )
    parser.add_argument(
        "--max-cost", type=dollars, metavar="USD", help="exit 1 above this mean cost per task"
    )
    parser.add_argument(
        "--jobs", type=whole_number(1), metavar="N", help="processes to use (default: the cores, up to 4)"
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    refuse_to_overwrite([args.decisions, args.html], [*args.outcomes, args.config, args.classifier])
    if args.decisions:
        require_replaceable(args.decisions, holds_decisions, "a list of decisions")
    classifier = _classifier(args.classifier)
    tasks = read_outcomes(args.outcomes)
    evaluation = evaluate(tasks, match_pool(tasks, args.config), classifier, args.policy, args.jobs)
    if warning := training_warning(evaluation):
        print("warning:", warning, file=sys.stderr)
    if args.decisions:
        write_decisions(evaluation, args.decisions)
    show(summarize(evaluation), args)
    misses = _misses(evaluation, args.min_pass_rate, args.max_cost)
    for miss in misses:
        print(f"{args.policy} {miss}", file=sys.stderr)
    return 1 if misses else 0


def _classifier(choice: str | None) -> Classifier | None:
    if choice is None:
        return None
    return load_shipped() if choice == "shipped" else load_classifier(Path(choice))


def _misses(evaluation: Evaluation, min_pass_rate: float | None, max_cost: float | None) -> list[str]:
    played = evaluation.played[evaluation.policy]
    misses = []
    if min_pass_rate is not None and played.pass_rate < min_pass_rate - _ROUNDING:
        misses.append(f"passes {played.pass_rate:.2%}, below --min-pass-rate {min_pass_rate:g}")
    if max_cost is not None and played.mean_cost > max_cost + _ROUNDING:
        misses.append(f"costs {format_number(played.mean_cost, 'usd')} a task, above --max-cost {max_cost:g}")
    return misses

"""`specroute eval`: replay recorded outcomes through the router."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.evaluation.caveats import training_warning
from benchmarks.evaluation.decisions import decision_records, holds_decisions, write_decisions
from benchmarks.evaluation.evaluate import evaluate
from benchmarks.evaluation.pool import match_pool
from benchmarks.evaluation.recorded import Played
from benchmarks.evaluation.summary import summarize
from benchmarks.evaluation.whole_tasks.pool import are_whole_tasks, match_whole_tasks
from benchmarks.evaluation.whole_tasks.replay import replay_whole_tasks
from benchmarks.evaluation.whole_tasks.summary import summarize_whole_tasks, whole_task_decisions
from benchmarks.report.arguments import add_outcomes, output_file, refuse_to_overwrite
from benchmarks.report.cells import format_number
from benchmarks.report.output import add_output_arguments, show
from classifier.errors import MissingColumnError, OutcomesError
from classifier.model import Classifier
from classifier.outcomes import read_outcomes
from classifier.storage import load_classifier, load_shipped
from classifier.tasks import Task
from plumbing.errors import SpecrouteError
from plumbing.files import require_replaceable
from router.settings.defaults import KEY_VARIABLES
from router.settings.pool import AUTO, AUTO_VERIFIED, POLICIES
from specroute.commands.numbers import dollars, fraction, whole_number
from specroute.commands.options import add_config

_ROUNDING = 1e-12
_PROVIDERS = [variable.removesuffix("_API_KEY").lower() for variable in KEY_VARIABLES]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_outcomes(parser)
    add_config(parser)
    parser.add_argument(
        "--classifier",
        metavar="FILE",
        help="judge this classifier, or `shipped`, instead of cross-validating",
    )
    parser.add_argument(
        "--policy",
        choices=POLICIES,
        default=AUTO,
        help="the policy that --decisions and the two limits apply to (default: auto)",
    )
    parser.add_argument(
        "--whole-tasks",
        action=argparse.BooleanOptionalAction,
        help="treat each outcome as a whole run of an agent, not as one answer (default: if the outcomes "
        "have costs, and count steps or trials or have no prompts)",
    )
    parser.add_argument(
        "--keys",
        nargs="+",
        choices=_PROVIDERS,
        default=[],
        metavar="PROVIDER",
        help=f"replay whole tasks on the default pool for these providers' keys: {', '.join(_PROVIDERS)}",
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
    if (args.whole_tasks or args.keys) and (args.classifier or args.whole_tasks is False):
        raise SpecrouteError(
            "--whole-tasks and --keys replay an agent's runs, so they cannot go with --classifier or "
            "--no-whole-tasks, which judge single answers"
        )
    classifier = _classifier(args.classifier)
    whole_tasks = False if classifier else bool(args.keys) or args.whole_tasks
    tasks = _read_tasks(args.outcomes, whole_tasks)
    if whole_tasks or (whole_tasks is None and are_whole_tasks(tasks)):
        played = _judge_whole_tasks(tasks, args)
    else:
        played = _judge_answers(tasks, classifier, args)
    misses = _misses(played, args.min_pass_rate, args.max_cost)
    for miss in misses:
        print(f"{args.policy} {miss}", file=sys.stderr)
    return 1 if misses else 0


def _read_tasks(paths: Sequence[Path], whole_tasks: bool | None) -> list[Task]:
    """Only whole tasks can do without their prompts."""
    try:
        return read_outcomes(paths)
    except OutcomesError as error:
        if whole_tasks is False:
            raise
        try:
            tasks = read_outcomes(paths, needs_prompts=False)
        except MissingColumnError:
            raise error from None
        if not (whole_tasks or are_whole_tasks(tasks)):
            raise
        return tasks


def _judge_whole_tasks(tasks: Sequence[Task], args: argparse.Namespace) -> Played:
    # An agent runs the tests itself, so the proxy treats both policies alike.
    policy = AUTO if args.policy == AUTO_VERIFIED else args.policy
    replay = replay_whole_tasks(match_whole_tasks(tasks, args.config, args.keys))
    if args.decisions:
        write_decisions(whole_task_decisions(replay, policy), args.decisions)
    show(summarize_whole_tasks(replay, policy), args)
    return replay.played[policy].none_caught


def _judge_answers(tasks: Sequence[Task], classifier: Classifier | None, args: argparse.Namespace) -> Played:
    evaluation = evaluate(tasks, match_pool(tasks, args.config), classifier, args.policy, args.jobs)
    if warning := training_warning(evaluation):
        print("warning:", warning, file=sys.stderr)
    if args.decisions:
        write_decisions(decision_records(evaluation), args.decisions)
    show(summarize(evaluation), args)
    return evaluation.played[evaluation.policy]


def _classifier(choice: str | None) -> Classifier | None:
    if choice is None:
        return None
    return load_shipped() if choice == "shipped" else load_classifier(Path(choice))


def _misses(played: Played, min_pass_rate: float | None, max_cost: float | None) -> list[str]:
    misses = []
    if min_pass_rate is not None and played.pass_rate < min_pass_rate - _ROUNDING:
        misses.append(f"passes {played.pass_rate:.2%}, below --min-pass-rate {min_pass_rate:g}")
    if max_cost is not None and played.mean_cost > max_cost + _ROUNDING:
        misses.append(f"costs {format_number(played.mean_cost, 'usd')} a task, above --max-cost {max_cost:g}")
    return misses

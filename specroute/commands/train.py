"""`specroute train`: fit a classifier to outcome files, run logs or the ledger."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmarks.evaluation.parallel import default_jobs
from benchmarks.evaluation.preparing import examples_of, routing_tasks
from benchmarks.report.cells import counted
from classifier.errors import TrainingError
from classifier.examples import Example
from classifier.holdout import LEAST_HELD_OUT_TASKS, HoldoutScores, compare, hold_out_latest
from classifier.model import Classifier, ModelRef
from classifier.model_names import doubtful_names
from classifier.outcomes import read_outcomes
from classifier.storage import is_classifier, load_classifier, load_shipped, save_classifier
from classifier.tasks import Outcome, model_key, prompt_fingerprint
from classifier.training import starting_point, train
from plumbing.files import require_replaceable
from plumbing.terminal import printable
from router.ledger.labels import LabelledDecision, labelled_decisions, labelled_episodes
from router.settings.config import Config, load_config
from specroute.commands.options import add_config, add_json

_VERDICTS = {
    "better": "The new classifier beats the current one",
    "worse": "The new classifier is worse than the current one",
    "unclear": "The new classifier does not clearly beat the current one",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--outcomes",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="which model passed which task: JSON Lines, CSV or run logs, gzipped or not",
    )
    parser.add_argument(
        "--ledger", action="store_true", help="learn from the ledger, and compare with the current classifier"
    )
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="FILE",
        help="where to write: joblib, or JSON if named *.json",
    )
    parser.add_argument(
        "--from-scratch", action="store_true", help="do not start from the shipped weights and records"
    )
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    _check_arguments(args)
    config = load_config(args.config, uses=["ledger"])
    models = [entry.ref for entry in config.models]
    from_files = _file_examples(args.outcomes, config)
    from_ledger = _ledger_examples(config) if args.ledger else []
    examples = from_files + from_ledger
    base = None if args.from_scratch else starting_point(load_shipped(), examples)
    report: dict[str, Any] = {"out": str(args.out), "tasks": len(examples), "from_shipped": base is not None}
    if args.ledger:
        comparison = _judge(config, from_files, from_ledger, base)
        report["comparison"] = comparison and asdict(comparison) | {"verdict": comparison.verdict}
    classifier = train(examples, models, base)
    save_classifier(classifier, args.out)
    report["models"] = _model_rows(examples)
    report["borrowed"] = _borrowed(classifier, examples, models)
    print(json.dumps(report, indent=2) if args.json else _describe(report, args.from_scratch))
    return 0


def _check_arguments(args: argparse.Namespace) -> None:
    """Refuse before the work, not after it."""
    if not args.outcomes and not args.ledger:
        raise TrainingError("give --outcomes FILE…, --ledger, or both")
    if not args.out.absolute().parent.is_dir():
        raise TrainingError(f"cannot write {args.out}: the folder {args.out.parent} does not exist")
    if args.out.is_dir():
        raise TrainingError(f"--out {args.out} is a folder; name a file such as pool.joblib")
    if os.path.realpath(args.out) in map(os.path.realpath, args.outcomes):
        raise TrainingError(f"--out {args.out} would overwrite the outcomes")
    require_replaceable(args.out, is_classifier, "a classifier")


def _file_examples(paths: Sequence[Path], config: Config) -> list[Example]:
    """Read each prompt as the proxy would, so that training sees the features that routing will."""
    tasks = read_outcomes(paths)
    for warning in doubtful_names(tasks):
        print("warning:", printable(warning), file=sys.stderr)
    return examples_of(tasks, routing_tasks(tasks, config.lint, default_jobs()))


def _ledger_example(decision: LabelledDecision) -> Example:
    outcomes: dict[str, Outcome] = {}
    helped = set()
    for (entry, passed), saw_failures in zip(decision.attempts, decision.saw_failures, strict=True):
        if entry not in outcomes:
            outcomes[entry] = Outcome(float(passed))
            if saw_failures:
                helped.add(entry)
    fingerprint = prompt_fingerprint(decision.decision_id)
    return Example(decision.features, decision.group, outcomes, fingerprint, True, frozenset(helped))


def _ledger_examples(config: Config) -> list[Example]:
    labelled = [*labelled_decisions(config.ledger), *labelled_episodes(config.ledger)]
    decisions = sorted(labelled, key=lambda decision: decision.time)
    if not decisions:
        raise TrainingError(
            "the ledger holds no pass or fail yet; "
            "they come from agents' test runs, auto-verified, `specroute solve` and /v1/feedback"
        )
    return [_ledger_example(decision) for decision in decisions]


def _judge(
    config: Config, from_files: Sequence[Example], from_ledger: Sequence[Example], base: Classifier | None
) -> HoldoutScores | None:
    models = [entry.ref for entry in config.models]
    path = config.routing.classifier
    current = load_classifier(path) if path and path.exists() else load_shipped()
    earlier, held_out = hold_out_latest(from_ledger, current)
    return compare(current, train([*from_files, *earlier], models, base), held_out, models)


def _model_rows(examples: Sequence[Example]) -> dict[str, dict[str, float]]:
    tasks: Counter[str] = Counter()
    passes: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for example in examples:
        for spelling, outcome in example.outcomes.items():
            name = spellings.setdefault(model_key(spelling), spelling)
            tasks[name] += 1
            passes[name] = passes.get(name, 0.0) + outcome.passed
    return {name: {"tasks": tasks[name], "pass_rate": passes[name] / tasks[name]} for name in sorted(tasks)}


def _borrowed(
    classifier: Classifier, examples: Sequence[Example], models: Sequence[ModelRef]
) -> dict[str, str]:
    chances = classifier.predict(examples[0].features, models)
    return {name: chance.borrowed_from for name, chance in chances.items() if chance.borrowed_from}


def _describe_comparison(comparison: dict[str, Any] | None) -> str:
    if comparison is None:
        return (
            "Not compared with the current classifier: the latest quarter of the ledger has fewer than "
            f"{LEAST_HELD_OUT_TASKS} distinct tasks that are new to it."
        )
    low, high = comparison["difference_interval"]
    return (
        f"{_VERDICTS[comparison['verdict']]} on the latest {comparison['held_out_tasks']:,} tasks, held out: "
        f"Brier score {comparison['new_brier']:.3f} against {comparison['current_brier']:.3f} "
        f"(lower is better; 95% interval of the difference {low:+.3f} to {high:+.3f})."
    )


def _describe(report: dict[str, Any], asked_for_scratch: bool) -> str:
    rows = [
        (printable(name), row["tasks"], f"{row['pass_rate']:.1%}") for name, row in report["models"].items()
    ]
    start = "starting from the shipped weights" if report["from_shipped"] else "from scratch"
    lines = [
        tabulate(
            rows, ("model", "tasks", "passed"), colalign=("left", "right", "right"), disable_numparse=True
        ),
        "",
        f"Trained on {counted(report['tasks'], 'task')}, {start}, and wrote {printable(report['out'])}.",
    ]
    if not report["from_shipped"] and not asked_for_scratch:
        lines.append("The shipped weights were left out: they have already learnt some of these outcomes.")
    for name, lender in report["borrowed"].items():
        lines.append(printable(f"The pool's entry {name} has no outcomes and borrows from {lender}."))
    if "comparison" in report:
        lines.append(_describe_comparison(report["comparison"]))
    lines.append("To route with it, name the file in `classifier` under [routing].")
    return "\n".join(lines)

import argparse
import json
from contextlib import closing

from plumbing.terminal import printable
from router.ledger.history import RecordedDecision, decisions_where, find_decision
from router.ledger.migrations import open_ledger
from router.ledger.story import tell
from router.ledger.tasks import task_of_request
from router.ledger.wording import entry_words, weakened_words
from router.settings.config import load_config
from specroute.commands.decision_text import (
    features_text,
    findings_text,
    predictions_text,
    print_sections,
    sources_text,
    table,
    wrapped,
)
from specroute.commands.options import add_config, add_json, add_verbose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id",
        metavar="ID",
        nargs="?",
        default="last",
        help="`last` (the default), or the start of an id from `specroute report`, the log, "
        "the x-specroute-decision header or your client's session",
    )
    add_verbose(parser)
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    ledger = load_config(args.config, uses=["ledger"]).ledger
    with closing(open_ledger(ledger, create=False)) as database:
        decision = find_decision(database, args.id)
        task = task_of_request(database, decision.task, decision.client_session, decision.time)
        story = tell(task, list(decisions_where(database, "d.task = ?", task.id))) if task else []
    shown = decision.to_json()
    if args.json:
        print(json.dumps(shown | {"story": story, "whole_task": task and task.to_json()}, indent=2))
        return 0
    print_sections(
        "\n".join(map(_wrapped, story)),
        f"Request {decision.id} at {shown['time']}, which asked for `{printable(decision.policy)}`:\n"
        + wrapped(decision.reason),
        findings_text(decision.findings) if decision.findings else "",
        "" if task else predictions_text(decision.predictions, decision.plan),
        features_text(decision.features and decision.features["values"]) if args.verbose else "",
        sources_text(decision.predictions) if args.verbose else "",
        "" if task else _weakened_text(decision),
        _attempts_text(decision),
        ""
        if decision.feedback is None
        else f"You reported that the answer {'passed' if decision.feedback else 'failed'}.",
        "\n".join(["Prompt:", *map(printable, decision.prompt.splitlines())]) if decision.prompt else "",
    )
    return 0


def _wrapped(sentence: str) -> str:
    return wrapped(sentence, "  ")


def _weakened_text(decision: RecordedDecision) -> str:
    return "\n".join(
        _wrapped(f"The agent weakened {weakened_words(file)}.") for file in decision.weakened_files
    )


def _attempts_text(decision: RecordedDecision) -> str:
    rows = [
        (
            entry_words(attempt.entry, attempt.effort),
            attempt.verdict + (f" ({attempt.error})" if attempt.error else ""),
            attempt.input_tokens,
            attempt.cached_tokens,
            attempt.output_tokens,
            f"${attempt.cost_usd:.4f}",
            f"{attempt.latency_s:.2f} s",
        )
        for attempt in decision.attempts
    ]
    headings = ("called", "verdict", "tokens in", "cached", "tokens out", "cost", "time")
    return table(headings, rows) if rows else ""

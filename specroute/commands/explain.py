import argparse
import json
from collections.abc import Mapping

from plumbing.terminal import printable
from router.ledger.history import RecordedDecision, read_decision
from router.settings.config import load_config
from specroute.commands.decision_text import (
    decision_text,
    features_text,
    findings_text,
    predictions_text,
    print_sections,
    table,
)
from specroute.commands.options import add_config, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="from the x-specroute-decision header or the log")
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    decision = read_decision(load_config(args.config, uses=["ledger"]).ledger, args.id)
    shown = decision.to_json()
    if args.json:
        print(json.dumps(shown, indent=2))
        return 0
    print_sections(
        f"{decision.id} at {shown['time']}",
        findings_text(decision.findings),
        features_text(decision.features and decision.features["values"]),
        predictions_text(decision.predictions, decision.plan),
        decision_text(decision.policy, decision.plan, decision.reason),
        _moves_text(decision),
        _weakened_text(decision.weakened) if decision.weakened else "",
        _attempts_text(decision),
        "" if decision.feedback is None else f"Feedback: {'passed' if decision.feedback else 'failed'}",
        "\n".join(["Prompt:", *map(printable, decision.prompt.splitlines())]) if decision.prompt else "",
    )
    return 0


def _moves_text(decision: RecordedDecision) -> str:
    return "\n".join(
        f"Moved from {move.source} to {move.target} because {move.reason}." for move in decision.moves
    )


def _weakened_text(counts: Mapping[str, int]) -> str:
    return f"The agent weakened the tests: {', '.join(f'{count} {kind}' for kind, count in counts.items())}."


def _attempts_text(decision: RecordedDecision) -> str:
    rows = [
        (
            attempt.entry,
            attempt.verdict + (f" ({attempt.error})" if attempt.error else ""),
            attempt.input_tokens,
            attempt.output_tokens,
            f"${attempt.cost_usd:.4f}",
            f"{attempt.latency_s:.2f} s",
        )
        for attempt in decision.attempts
    ]
    return table(("called", "verdict", "tokens in", "tokens out", "cost", "time"), rows) if rows else ""

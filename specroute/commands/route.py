import argparse
import json
import sys
from pathlib import Path

from linter.prompts.find import benchmark_prompt
from plumbing.files import read_text
from router.ledger.database import LedgerError
from router.service import Router
from router.settings.config import load_config
from router.settings.pool import AUTO, POLICIES
from specroute.commands.decision_text import (
    decision_text,
    features_text,
    findings_text,
    predictions_text,
    print_sections,
)
from specroute.commands.options import add_config, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a test file, or a prompt that holds one")
    parser.add_argument(
        "--policy", default=AUTO, metavar="P", help=f"{', '.join(POLICIES)} or an entry's name"
    )
    parser.add_argument("--target", metavar="NAME.js", help="the file that the model is asked to write")
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.file)
    prompt = benchmark_prompt(args.target, text) if args.target else text
    router = Router(load_config(args.config, uses=["ledger"]))
    try:
        router.read_ledger()
    except LedgerError as error:
        print(f"warning: the chances leave out the ledger's verdicts: {error}", file=sys.stderr)
    decision = router.explain_prompt(prompt, args.policy)
    shown = decision.to_json()
    if args.json:
        print(json.dumps(shown, indent=2))
    else:
        print_sections(
            findings_text(shown["diagnostics"]) if shown["features"] else "",
            features_text(shown["features"]),
            predictions_text(shown["predictions"], decision.plan),
            decision_text(decision.policy, decision.plan, decision.reason),
        )
    return 1 if decision.rejected else 0

"""`specroute route`: say where a test file would go, and why. No model is called."""

import argparse
import json
import sys
from pathlib import Path

from linter.prompts.find import benchmark_prompt
from plumbing.files import read_text
from router.ledger.database import LedgerError
from router.planning.decision import Decision
from router.planning.lineup import line_up
from router.planning.pool_words import agent_start, model_words
from router.planning.predictions import for_single_answers
from router.service import Router
from router.settings.config import Config, load_config
from router.settings.defaults import default_pool
from router.settings.pool import AUTO
from specroute.commands.decision_text import (
    features_text,
    findings_text,
    predictions_text,
    print_sections,
    sources_text,
    wrapped,
)
from specroute.commands.options import add_config, add_json, add_verbose

_USUAL_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
_KEY_ADVICE = " To call it, set "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a test file, or a prompt that holds one")
    parser.add_argument(
        "--policy",
        default=AUTO,
        metavar="NAME",
        help="auto (the default) weighs chance against cost, auto-cheap favours cost, "
        "auto-best favours chance, and auto-verified tries entries until the tests pass; "
        "an entry's name chooses that entry",
    )
    parser.add_argument("--target", metavar="NAME.js", help="the file that the model would be asked to write")
    add_verbose(parser)
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.file)
    prompt = benchmark_prompt(args.target, text) if args.target else text
    router = Router(load_config(args.config, uses=["ledger"]))
    try:
        router.read_ledger()
    except LedgerError as error:
        print(f"warning: the chances leave out the results in your ledger: {error}", file=sys.stderr)
    decision = router.explain_prompt(prompt, args.policy)
    if args.json:
        print(json.dumps(decision.to_json(), indent=2))
    else:
        _print(decision, router, args.verbose)
    return 1 if decision.rejected else 0


def _print(decision: Decision, router: Router, verbose: bool) -> None:
    shown = decision.to_json()
    compared = {*for_single_answers(router.config, list(decision.predictions)), *decision.plan}
    predictions = {name: each for name, each in shown["predictions"].items() if name in compared}
    reason, _, keys = decision.reason.partition(_KEY_ADVICE)
    closing = [_agents_line(router)]
    if not verbose and any(each["borrowed_from"] for each in predictions.values()):
        closing.insert(0, "The chances are estimates from other models' results; --verbose says whose.")
    if keys:
        closing.append(f"To call {' and '.join(dict.fromkeys(decision.plan))}, set {keys}")
    print_sections(
        f"{wrapped(_outcome(decision, router.config))}\n{wrapped(reason)}",
        findings_text(shown["diagnostics"]) if shown["features"] else "",
        predictions_text(predictions, decision.plan),
        features_text(shown["features"]) if verbose else "",
        sources_text(predictions) if verbose else "",
        "\n".join(map(wrapped, filter(None, closing))),
    )


def _outcome(decision: Decision, config: Config) -> str:
    if decision.model is None:
        return "This file would be rejected."
    entry = model_words(config.entry(decision.model))
    if len(decision.plan) > 1:
        return f"This file would go first to {entry}, and be tried again until its tests pass."
    return f"This file would go to {entry}."


def _agents_line(router: Router) -> str:
    config = router.config
    if not config.routing.ladder:
        return ""
    if "models" in config.model_fields_set or any(entry.has_key() for entry in config.models):
        return agent_start(router.lineup())
    # The default pool depends on the keys, so with none there is no one answer.
    starts = [f"on {_default_start(variable, config)} with {variable}" for variable in _USUAL_KEYS]
    return f"An agent's task would start {', or '.join(starts)}."


def _default_start(variable: str, config: Config) -> str:
    pool = default_pool(lambda entry: entry.key_variable == variable)
    entry = line_up([entry for entry in pool if entry.key_variable == variable], config.routing).strong
    return f"{entry.model.rpartition('/')[2]} ({entry.reasoning_effort} effort)"

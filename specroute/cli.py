"""The `specroute` command. Only the module of the command that runs is imported."""

import argparse
import importlib
import shlex
import sys
from collections.abc import Mapping, Sequence
from itertools import takewhile

from plumbing.arguments import Parser, asks_for_json
from plumbing.exiting import exit_code_of

COMMANDS = {
    "audit": "show the cost and the test results in your Claude Code and Codex logs; needs no key",
    "guard": "check that a change did not delete, skip, weaken or game the tests; needs no key",
    "install": "guard the tests in Claude Code, Codex or opencode; needs no key",
    "uninstall": "take specroute out of a client's settings",
    "hook": "answer one hook call of a client, which `install` sets up",
    "route": "explain which model a test file would go to; needs no key",
    "serve": "run the OpenAI-compatible proxy",
    "run": "start Claude Code, Codex, opencode or aider, with routing and the guard set up",
    "status": "print one line for Claude Code's status bar: model, tests, cost and tampering",
    "verify": "run a test file on an answer, in a sandbox",
    "solve": "change the code until its tests pass, and show the diff",
    "train": "train a classifier on outcomes or on the ledger",
    "eval": "replay recorded outcomes through the router",
    "report": "show spend, pass rates and findings from the ledger",
    "explain": "show one recorded decision",
    "init": "write a commented configuration",
    "trust": "allow the configuration in this folder to use its risky settings",
    "doctor": "check keys, models, Node and the sandbox",
    "bench": "measure your own pool and repeat the studies",
}
BENCH_COMMANDS = {
    "run": "run suites against pool entries and log the results",
    "import": "join a WebApp1K checkout with the leaderboard's results",
    "harvest": "make a suite of your own tests, with their modules hidden",
    "compose": "build combined tasks from single ones",
    "report": "pass@k, error types and prompt variants of a run",
    "gap": "the reasoning gap between single and combined tasks",
    "relax": "count failures that pass once one test statement is relaxed",
    "gsm": "the Compositional GSM probe",
    "effort": "compare one model at several reasoning efforts",
    "rules": "each lint rule's evidence in recorded outcomes",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # It would double the time of a status line.

        print(f"specroute {version('specroute')}")
        parser.exit()


def _add_commands(
    parser: argparse.ArgumentParser, commands: Mapping[str, str], words: Sequence[str], prefix: str = ""
) -> None:
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in commands.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        if name not in words[:1]:
            continue
        if name == "bench":
            _add_commands(subparser, BENCH_COMMANDS, words[1:], prefix="bench_")
        else:
            module = importlib.import_module(f"specroute.commands.{prefix}{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run_command=module.run)


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """Build a parser that lists every command and knows the options of the one that `words` name."""
    parser = Parser(
        prog="specroute",
        description="Lint a JavaScript test file, route it to a model, and verify the answer.",
        epilog="Exit codes: 0 fine, 1 findings or failed tests, 2 could not do the job.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_commands(parser, COMMANDS, words)
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    parser = build_parser(words)
    if words[:1] != ["run"]:
        return parser.parse_args(words)
    own = list(takewhile("--".__ne__, words))
    args, unknown = parser.parse_known_args(own)
    if unknown:
        parser.error(
            f"put the client's own arguments after --, as in: run {args.client} -- {shlex.join(unknown)}"
        )
    args.passed_on = words[len(own) + 1 :]
    return args


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)

    def run() -> int:
        args = _parse(words)
        exit_code: int = args.run_command(args)
        return exit_code

    return exit_code_of("specroute", run, as_json=asks_for_json(words))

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
    "audit": "show costs and test results from Claude Code's and Codex's logs",
    "install": "guard the tests in Claude Code, Codex or opencode",
    "run": "start Claude Code, Codex, opencode or aider, routed and guarded",
    "guard": "check that a change did not delete, skip, weaken or game a test",
    "route": "say which model a test file would go to, and why",
    "report": "show what was spent and saved, and how recent tasks ended",
    "explain": "tell the story of one task: its models, its moves and its cost",
    "doctor": "check your keys, your models and this machine",
    "init": "write a specroute.toml that explains each setting",
    "trust": "let the specroute.toml in this folder use its risky settings",
    "serve": "run the proxy, for any client of OpenAI's or Anthropic's API",
    "solve": "have models change the code until its tests pass",
    "verify": "run a test file on a model's answer, in a sandbox",
    "eval": "replay recorded results, to compare what policies pass and cost",
    "bench": "measure your own models, and repeat the published studies",
    "train": "fit the classifier that predicts passes to your own results",
    "uninstall": "take specroute out of a client's settings",
    "status": "print the line for Claude Code's status bar",
    "hook": "answer a client's hook call; `install` and `run` set this up",
}
BENCH_COMMANDS = {
    "run": "have your models answer suites of tests, and log the results",
    "report": "show a run's pass rates (pass@k), kinds of error and prompt variants",
    "harvest": "make a suite of your own tests, with their modules hidden",
    "effort": "compare one model at several reasoning efforts",
    "import": "join a WebApp1K checkout with the leaderboard's results",
    "compose": "build harder tasks by combining single ones",
    "gap": "show how much worse each model does on combined tasks than on single ones",
    "relax": "count the failures that pass once one statement of the test is relaxed",
    "gsm": "measure the same gap on chained maths problems (Compositional GSM)",
    "rules": "show how each lint rule's findings go with failures in recorded results",
}
_DESCRIPTION = """\
specroute picks the model for a coding agent's task, and checks that green is
real. It moves to a stronger model when the tests stay red, and it stops the
agent from weakening them. It reads JavaScript, TypeScript and Python tests."""
_EPILOG = """\
Start with these. They need no API key:
  specroute audit           see what your agents have cost, and how they did
  specroute install claude  guard your tests from now on
  specroute run claude      guard one session, and route it too if a key is set
  lint-prompt FILE          find what would mislead a model in a test file

`specroute COMMAND --help` lists a command's options.
Exit codes: 0 fine, 1 findings or failed tests, 2 could not do the job."""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # It would double the time of a status line.

        print(f"specroute {version('specroute')}")
        parser.exit()


def _add_commands(
    parser: argparse.ArgumentParser, commands: Mapping[str, str], words: Sequence[str], prefix: str = ""
) -> None:
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in commands.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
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
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_commands(parser, COMMANDS, words)
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    parser = build_parser(words)
    if not words:
        parser.exit(2, parser.format_help())
    if words[0] != "run":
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

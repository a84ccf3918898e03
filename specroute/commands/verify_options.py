"""What `verify` and `solve` share: the verifier's options, and a verdict as text."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from router.settings.config import VerifySettings
from router.solving.prompt import CONTEXT_TOKENS
from router.verify.environment import read_env_files
from router.verify.verdict import Verdict
from specroute.commands.numbers import whole_number

EXIT_CODES = {"passed": 0, "failed": 1, "unverified": 1, "error": 2}


def add_verify_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--project", type=Path, metavar="DIR", help="run in this project (default: found from the test file)"
    )
    where.add_argument("--harness", action="store_true", help="run on the bundled Jest, in no project")
    parser.add_argument(
        "--python",
        type=Path,
        metavar="PATH",
        help="the Python or environment for pytest (default: the project's)",
    )
    parser.add_argument("--target", metavar="FILE", help="the module under test, if the test imports several")
    parser.add_argument(
        "--env",
        action="append",
        type=_variable_name,
        default=[],
        metavar="NAME",
        help="give the tests this variable; may be repeated",
    )
    parser.add_argument("--run-skipped", action="store_true", help="also run the tests that the file skips")
    parser.add_argument(
        "--unsafe-no-sandbox", action="store_true", help="run answers with your own rights and network"
    )


def _variable_name(text: str) -> str:
    if "=" in text:  # the value may be a secret, so the message leaves it out
        raise argparse.ArgumentTypeError("give only the name; the value comes from your shell or .env")
    return text


def require_variables(args: argparse.Namespace, tests: Iterable[Path]) -> None:
    """A misspelt name would leave the tests without their variable, and the answer would get the blame."""
    unset = set(args.env) - os.environ.keys()
    folders = {folder for test in tests for folder in test.resolve().parents} | {args.project or Path()}
    for folder in folders:
        if unset and os.access(folder, os.R_OK):
            unset = unset.difference(*read_env_files(folder)[0].values())
    if unset:
        raise SpecrouteError(
            f"--env names {', '.join(sorted(unset))}, which neither your shell nor an env file sets"
        )


def add_context_tokens(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--context-tokens",
        type=whole_number(0),
        default=CONTEXT_TOKENS,
        metavar="N",
        help="the budget for what a prompt holds beside the test and its module (default: %(default)s)",
    )


def verify_settings(configured: VerifySettings, args: argparse.Namespace) -> VerifySettings:
    return configured.model_copy(
        update={
            "enabled": True,
            "project": args.project or configured.project,
            "python": args.python or configured.python,
            "harness": args.harness or (configured.harness and not args.project),
            "env": (*configured.env, *args.env),
            "run_skipped": args.run_skipped or configured.run_skipped,
            "unsafe_no_sandbox": args.unsafe_no_sandbox or configured.unsafe_no_sandbox,
        }
    )


def verdict_text(verdict: Verdict) -> str:
    lines = [f"{test.status:<8}{test.name}" for test in verdict.tests]
    for failure in verdict.failures:
        lines += ["", f"{failure.test or 'The whole file'} [{failure.type}]"]
        lines += [f"    {line}".rstrip() for line in failure.message.split("\n")]
    if verdict.runner:
        runner = "the bundled Jest harness" if verdict.runner == "harness" else verdict.runner
        lines += ["", f"Ran with {runner}, in {verdict.project or 'no project'}."]
    if verdict.error is not None:
        lines += f"error: {verdict.error}".split("\n")
    else:
        count = (
            f"{verdict.tests_passed} of {len(verdict.tests)} tests passed" if verdict.tests else "no test ran"
        )
        skipped = verdict.tests_skipped
        warning = f"; {skipped} skipped, so not checked (see --run-skipped)" if skipped else ""
        lines += [f"{verdict.verdict}: {count}{warning}"]
    return "\n".join(map(printable, lines)).strip()

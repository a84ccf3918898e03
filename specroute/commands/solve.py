import argparse
import asyncio
import json
from contextlib import closing
from dataclasses import fields
from pathlib import Path

from plumbing.errors import SpecrouteError
from router.ledger.recorder import Recorder
from router.settings.config import Config, load_config
from router.settings.pool import require_prices
from router.settings.trust import Section
from router.solving.discovery import find_tests
from router.solving.outcome import Outcome
from router.solving.solver import Options, Solver
from router.upstream.upstreams import Upstreams
from router.verify.verifier import Verifier
from specroute.commands.numbers import dollars, whole_number
from specroute.commands.options import add_config, add_json
from specroute.commands.solve_text import say, say_error, show_outcome, show_table
from specroute.commands.verify_options import (
    add_context_tokens,
    add_verify_options,
    require_variables,
    verify_settings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Options()
    add("tests", type=Path, nargs="+", metavar="TEST", help="test files, or folders of them")
    add("--out", type=Path, metavar="FILE", help="where to write the module (default: where the test looks)")
    add("--force", action="store_true", help="allow changes to files that already exist")
    add("--diff", action="store_true", help="print the verified change as a patch, and write nothing")
    add("--dry-run", action="store_true", help="print the prompt and its cost, and call no model")
    add_context_tokens(parser)
    add(
        "--other-tests",
        type=whole_number(0),
        default=usual.other_tests,
        metavar="N",
        help="run up to N other test files that import a changed file (default: %(default)s)",
    )
    add(
        "--budget",
        dest="budget_usd",
        type=dollars,
        default=usual.budget_usd,
        metavar="USD",
        help="start no further test file once this is spent (default: %(default)g)",
    )
    add_verify_options(parser)
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    is_single = len(args.tests) == 1 and not args.tests[0].is_dir()
    try:
        outcomes = _outcomes(args, is_single)
    except (SpecrouteError, OSError) as error:
        if is_single:
            outcomes = [Outcome(args.tests[0], problem=str(error))]
        elif args.json:
            say_error(str(error))
            print(json.dumps({"results": [], "cost_usd": 0.0, "error": str(error)}, indent=2))
            return 2
        else:
            raise
    if is_single and args.json:
        print(json.dumps(outcomes[0].to_json(), indent=2))
    elif args.json:
        results = [outcome.to_json() for outcome in outcomes]
        print(json.dumps({"results": results, "cost_usd": sum(each.cost_usd for each in outcomes)}, indent=2))
    elif not is_single:
        show_table(outcomes, args)
    if is_single and outcomes[0].problem:
        say_error(outcomes[0].problem)
    return max(outcome.exit_code for outcome in outcomes)


def _outcomes(args: argparse.Namespace, is_single: bool) -> list[Outcome]:
    sending: list[Section] = [] if args.dry_run else ["models"]
    config = load_config(args.config, uses=["verify", "ledger", *sending])
    config = config.model_copy(update={"verify": verify_settings(config.verify, args)})
    require_prices(config.models)
    if not is_single and (args.out or args.target):
        raise SpecrouteError("--out and --target go with one test file")
    require_variables(args, tests := _test_files(args.tests))
    return asyncio.run(_solve(config, tests, is_single, args))


def _test_files(paths: list[Path]) -> list[Path]:
    tests: dict[Path, Path] = {}
    for path in paths:
        found = find_tests(path) if path.is_dir() else [path]
        if not found:
            raise SpecrouteError(f"{path}: the folder holds no test file, such as NAME.test.js")
        for test in found:
            tests.setdefault(test.resolve(), test)
    return list(tests.values())


async def _solve(
    config: Config, tests: list[Path], is_single: bool, args: argparse.Namespace
) -> list[Outcome]:
    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    outcomes = []
    with Recorder(config.ledger) as recorder, closing(Verifier(config.verify)) as verifier:
        async with Upstreams(config) as upstreams:
            solver = Solver(config, options, verifier, recorder, upstreams, say)
            for number, test in enumerate(tests, 1):
                if not is_single:
                    say(f"[{number}/{len(tests)}] {test}")
                outcomes.append(await solver.solve(test))
                if not args.json:
                    show_outcome(outcomes[-1], is_single, args)
    return outcomes

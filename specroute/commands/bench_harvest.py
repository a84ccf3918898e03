"""`specroute bench harvest`"""

import argparse
import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from benchmarks.cost_estimate import estimate, estimate_table
from benchmarks.paid_calls import Call
from benchmarks.progress import progress_bar
from benchmarks.suites.harvested import SUITE_FILE, HarvestedTask, is_suite, write_suite
from benchmarks.suites.harvesting import Harvester
from plumbing.errors import SpecrouteError
from plumbing.files import require_replaceable
from plumbing.terminal import printable
from router.settings.config import load_config
from router.solving.discovery import find_tests
from router.verify.verifier import Verifier
from specroute.commands.options import add_config, add_json
from specroute.commands.suite_options import report_skipped
from specroute.commands.verify_options import add_context_tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a project whose packages are installed, or a part of one")
    add(
        "--out",
        type=Path,
        default="harvest",
        metavar="SUITE",
        help="a new or empty folder for the suite, or an earlier harvest to replace (default: %(default)s)",
    )
    add_context_tokens(parser)
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    out, config = args.out, load_config(args.config, uses=["verify"])
    if out.exists() and not (out.is_dir() and {path.name for path in out.iterdir()} <= {SUITE_FILE}):
        raise SpecrouteError(f"{out} exists and is neither empty nor a harvest; nothing is overwritten")
    require_replaceable(out / SUITE_FILE, is_suite, "a harvested suite")
    if not args.folder.is_dir():
        raise SpecrouteError(f"{args.folder} is not a folder")
    folder, tests = args.folder.resolve(), find_tests(args.folder)
    with closing(Verifier(config.verify)) as verifier:
        verifier.check_set_up()
        pairs, skipped = _harvest(
            Harvester(folder, verifier, args.context_tokens), tests, config.verify.workers
        )
    if not args.json or not pairs:
        report_skipped(skipped)
    if not pairs:
        raise SpecrouteError(f"{args.folder}: none of its {len(tests):,} test files makes a task")
    write_suite(out, folder, pairs)
    entries = [entry for entry in config.models if entry.has_key()] or config.models
    estimates = estimate(
        Call(pair.test, entry, [{"role": "user", "content": pair.prompt}])
        for entry in entries
        for pair in pairs
    )
    if args.json:
        tasks = [{"test": pair.test, "module": pair.module} for pair in pairs]
        by_entry = {name: asdict(each) for name, each in estimates.items()}
        print(
            json.dumps(
                {"suite": str(out), "tasks": tasks, "skipped": skipped, "estimate": by_entry}, indent=2
            )
        )
        return 0
    print(
        printable(f"Wrote {out}: {len(pairs):,} tasks from {len(tests):,} test files. No model was called.")
    )
    print(printable(f"`specroute bench run {shlex.quote(str(out))}` would cost:"))
    print(estimate_table(estimates))
    return 0


def _harvest(harvester: Harvester, tests: list[Path], workers: int) -> tuple[list[HarvestedTask], list[str]]:
    pairs, skipped = [], []
    pool = ThreadPoolExecutor(workers, "harvest")
    try:
        jobs = {test: pool.submit(harvester.pair, test.resolve()) for test in tests}
        for test in progress_bar(tests, len(tests), "Trying the tests", "file"):
            try:
                pairs.append(jobs[test].result())
            except (SpecrouteError, OSError) as error:
                skipped.append(f"{test}: {error}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return pairs, skipped

"""Run `lint-prompt`: exit 0 when all is fine, 1 on findings, 2 when the job could not be done."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial

from linter.cli.arguments import parse_arguments
from linter.cli.discovery import FileToLint, discover
from linter.cli.options import Options
from linter.cli.output import write_reports
from linter.cli.report import FileReport
from linter.cli.settings import read_choices
from plumbing.arguments import asks_for_json
from plumbing.errors import SpecrouteError
from plumbing.exiting import exit_code_of

# Below this many files for each process, starting the processes costs more than they save.
_FILES_PER_PROCESS = 50


def main(argv: Sequence[str] | None = None) -> int:
    as_json = asks_for_json(sys.argv[1:] if argv is None else argv)
    return exit_code_of("lint-prompt", lambda: _run(parse_arguments(argv)), as_json=as_json)


def _run(args: argparse.Namespace) -> int:
    if args.version:
        from importlib.metadata import version

        print("lint-prompt", version("specroute"))
        return 0
    if args.explain is not None:
        from linter.cli.explain import explain

        print(explain(args.explain))
        return 0
    select, ignore, python = read_choices(args.config, args.select, args.ignore)
    options = Options(args.target, select, ignore, fix=args.fix, diff=args.diff, unsafe=args.unsafe_fixes)
    if args.paths == ["-"]:
        from linter.cli.check import check_stdin

        reports = [check_stdin(args.stdin_filename, options)]
    else:
        inputs = discover(args.paths or ["."], python or args.python)
        check = _check_all if args.no_cache or len(inputs) < 2 else _check_changed
        checked = zip(inputs, check(inputs, options), strict=True)
        reports = [report for file, report in checked if file.certain or not report.has_no_test_file]
    write_reports(reports, args.format, options)
    if any(report.error for report in reports):
        return 2
    return 1 if any(report.diagnostics for report in reports) else 0


def _check_changed(inputs: list[FileToLint], options: Options) -> list[FileReport]:
    from linter.cli.cache import Cache
    from plumbing.digest import digest

    cache = Cache(options)
    reports = {file: report for file in inputs if (report := cache.find(file))}
    if changed := [file for file in inputs if file not in reports]:
        for file, report in zip(changed, _check_all(changed, options, digest), strict=True):
            reports[file] = report
            cache.add(file, report)
        cache.save()
    return [reports[file] for file in inputs]


def _check_all(
    inputs: list[FileToLint], options: Options, digest: Callable[[str], str] | None = None
) -> list[FileReport]:
    from linter.cli.check import check_file  # loads the parser, which a run from the cache does without

    check = partial(check_file, options=options, digest=digest)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(inputs) // _FILES_PER_PROCESS)
    if processes < 2:
        return list(map(check, inputs))

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    first = check(inputs[0])  # forked workers then find the rules loaded
    pool = ProcessPoolExecutor(processes, initializer=_start_worker)
    try:
        return [first, *pool.map(check, inputs[1:], chunksize=20)]
    except BrokenProcessPool:
        raise SpecrouteError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # Linting makes no reference cycles, and a collection would copy the parent's pages.

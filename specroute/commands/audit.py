"""`specroute audit`: cost, tests and routing in the logs that coding agents have left on disk."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import msgspec

import benchmarks.audit
from agent_session.sources.log_files import clients_folders, find_logs
from benchmarks.audit import wording
from benchmarks.audit.audit import Audit
from benchmarks.audit.scanning import Options, scan
from benchmarks.audit.text import render_text
from benchmarks.report.arguments import page_file
from plumbing.config_file import config_path
from plumbing.errors import SpecrouteError
from plumbing.files import replace_file
from plumbing.terminal import printable
from specroute.commands.numbers import whole_number
from specroute.commands.options import add_config, add_json

_DAY_SECONDS = 24 * 60 * 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths", nargs="*", metavar="PATH", help="logs or folders of logs (default: the clients' own folders)"
    )
    add("--days", type=whole_number(1), metavar="N", help="count only the last N days (default: all)")
    add("--example", action="store_true", help="read the made-up logs that come with specroute")
    add("--no-cache", action="store_true", help="read every log afresh, and store nothing")
    add("--html", type=page_file, metavar="FILE", help="also write a page with charts and timelines")
    add_json(parser)
    add_config(parser)
    parser.epilog = "It only reads the logs, and sends nothing anywhere. It exits with 0 whatever it finds."


def run(args: argparse.Namespace) -> int:
    if args.example and args.paths:
        raise SpecrouteError("Give either --example or your own logs, not both.")
    given = [str(Path(benchmarks.audit.__file__).with_name("example"))] if args.example else args.paths
    places = given or clients_folders()
    options = Options(
        config_path=config_path(args.config),
        since=max(time.time() - args.days * _DAY_SECONDS, 0) if args.days else 0,
        with_timelines=bool(args.html),
        uses_cache=not (args.no_cache or args.example),
    )
    read = scan(find_logs(given or filter(os.path.isdir, places)), options)
    if read and all(map(os.path.isfile, places)) and not any(each.client for each in read) and not args.days:
        problem = "is damaged" if "unreadable_files" in read[0].problems else "holds no conversation"
        raise SpecrouteError(
            f"{places[0]} {problem}. The audit reads the .jsonl logs of Claude Code and Codex."
        )
    audit = Audit(read, args.example)
    if not audit.conversations:
        lines = [*wording.notes(audit), *wording.nothing_found(places, args.days)]
        lines += [f"{args.html} was not written."] if args.html else []
        print("\n".join(map(printable, lines)), file=sys.stderr if args.json else sys.stdout)
    elif args.html:
        _write_page(audit, args.html)
    if args.json:
        _print_json(audit)
    elif audit.conversations:
        print(render_text(audit, args.html and str(args.html)))
    return 0


def _write_page(audit: Audit, path: Path) -> None:
    # The page's libraries take longer to import than an audit from the cache takes to run.
    from benchmarks.audit.page import audit_study
    from benchmarks.report.page import render_page

    replace_file(path, render_page(audit_study(audit)).encode(errors="replace"))


def _print_json(audit: Audit) -> None:
    step = wording.next_step(audit)._asdict() if audit.conversations else None
    data = {
        **audit.to_json(),
        "estimate_note": wording.ESTIMATE_NOTE,
        "notes": list(wording.notes(audit)),
        "next_step": step,
    }
    print(
        msgspec.json.format(json.dumps(data))
    )  # Asked to indent, the standard library is five times slower.

"""The output options of every study's command."""

import argparse
import json
import sys

from benchmarks.report.arguments import page_file
from benchmarks.report.page import render_page
from benchmarks.report.study import Study
from benchmarks.report.text import render_text
from plumbing.terminal import printable


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON")
    parser.add_argument(
        "--html", type=page_file, metavar="FILE", help="also write a self-contained HTML report"
    )


def show(study: Study, args: argparse.Namespace) -> None:
    if args.html:
        args.html.write_text(render_page(study), encoding="utf-8", errors="replace")
    if not args.json:
        print(render_text(study))
        return
    data = study.to_json()
    if "notes" not in data:
        for note in study.notes:
            print("note:", printable(note), file=sys.stderr)
    print(json.dumps(data, indent=2, allow_nan=False))

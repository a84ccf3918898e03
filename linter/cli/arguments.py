"""The command line of `lint-prompt`."""

import argparse
from collections.abc import Sequence

from plumbing.arguments import Parser


def _rule_names(value: str) -> list[str]:
    return [name for part in value.split(",") if (name := part.strip())]


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="lint-prompt",
        description="Find what makes a JavaScript or Python test file a bad prompt, and fix it.",
        epilog="Exit codes: 0 fine, 1 findings, 2 could not do the job.",
        # A fixed width spares every run the import of shutil.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, max_help_position=28, width=100),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="test files, prompts, folders, or - for stdin (default: .)")
    add("--fix", action="store_true", help="apply the safe fixes in place; stdin is fixed to stdout")
    add(
        "--unsafe-fixes", action="store_true", help="let --fix and --diff also make fixes that change meaning"
    )
    add("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    add("--target", metavar="NAME.js", help="the file that the model will be asked to write")
    add("--python", action="store_true", help="find Python test files in folders too")
    add("--format", choices=("text", "json", "sarif", "github"), default="text", help="(default: text)")
    add("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    for flag, summary in (("--select", "run only these rules"), ("--ignore", "leave out these rules")):
        add(flag, action="extend", type=_rule_names, metavar="RULE,...", help=summary)
    add("--config", metavar="FILE", help="the configuration (default: the nearest specroute.toml)")
    add("--stdin-filename", metavar="PATH", help="the name under which to lint and report stdin")
    add("--no-cache", action="store_true", help="lint every file again, and write no cache")
    add("--explain", nargs="?", const="", metavar="RULE", help="describe a rule, or list the rules")
    add("--version", action="store_true", help="show the version")
    return parser


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = build_parser()
    args, rest = parser.parse_known_args(argv)
    if unknown := [word for word in rest if word.startswith("-") and word != "-"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.paths += rest  # Paths may stand on both sides of an option.
    if "-" in args.paths and len(args.paths) > 1:
        parser.error("give either - or paths, not both")
    if args.stdin_filename and not args.paths:
        args.paths = ["-"]
    if args.stdin_filename and args.paths != ["-"]:
        parser.error("--stdin-filename names stdin: give - as the path")
    if args.diff and args.format in ("sarif", "github"):
        parser.error(f"--diff cannot be shown as {args.format}")
    return args

"""The command line of `lint-prompt`."""

import argparse
from collections.abc import Sequence

from plumbing.arguments import Parser


def _rule_names(value: str) -> list[str]:
    return [name for part in value.split(",") if (name := part.strip())]


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="lint-prompt",
        usage="%(prog)s [options] [PATH ...]",
        description="Check JavaScript, TypeScript and Python tests before a model writes code to pass them. "
        "It finds tests that no code can pass, tests that prove nothing, and tests that mislead a model.",
        epilog="The exit code is 0 if nothing was found, 1 if something was, and 2 if it could not check.",
        # A fixed width spares every run the import of shutil.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, max_help_position=28, width=100),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a test file, a folder to search, a prompt that quotes tests, or - to read standard input "
        "(default: the current folder)",
    )
    add("--fix", action="store_true", help="rewrite the files with the fixes that keep their meaning")
    add("--diff", action="store_true", help="print the fixes as a patch, and change no file")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, include fixes that change a test")
    add("--target", metavar="FILE", help="check that the tests import FILE, which the model is to write")
    add("--python", action="store_true", help="search folders for Python tests even if [lint] python = false")
    add(
        "--format",
        choices=("text", "json", "sarif", "github"),
        default="text",
        metavar="FORMAT",
        help="print the findings as text (the default), json, sarif or github",
    )
    add("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    for flag, summary in (("--select", "run only these rules"), ("--ignore", "leave out these rules")):
        add(flag, action="extend", type=_rule_names, metavar="RULE,...", help=summary)
    add("--config", metavar="FILE", help="read the settings from FILE (default: the nearest specroute.toml)")
    add("--stdin-filename", metavar="PATH", help="treat standard input as the file at PATH")
    add("--no-cache", action="store_true", help="check unchanged files again, and save no results")
    add("--explain", nargs="?", const="", metavar="RULE", help="describe a rule, or list all the rules")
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

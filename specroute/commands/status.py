"""`specroute status`: one line for a status bar. Whatever comes in, a line goes out."""

import argparse
import json
import sys

from specroute.commands.options import add_config
from specroute.launching.status_line import status_line

_LONGEST_INPUT = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It reads the JSON that Claude Code gives a status line on stdin. `specroute run claude` sets it up. "
        'To do so yourself, add this to its settings: "statusLine": '
        '{"type": "command", "command": "specroute status", "refreshInterval": 2}'
    )
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    if sys.stdin is None or sys.stdin.isatty():
        print("specroute: this reads Claude Code's JSON on stdin. Try `specroute explain last`.")
        return 0
    try:
        given = json.loads(sys.stdin.buffer.read(_LONGEST_INPUT))
    except (ValueError, RecursionError):
        given = None
    try:
        print(status_line(given if isinstance(given, dict) else {}, args.config))
    except Exception as error:  # A damaged record must not fill the user's screen with a traceback.
        print(f"specroute: no status, because this session's records cannot be read ({type(error).__name__})")
    return 0

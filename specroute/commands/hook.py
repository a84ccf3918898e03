"""`specroute hook`, for its help. The installed command goes straight to the hook."""

import argparse

from specroute.hooks.entry import main


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The client runs this, with the JSON of one hook call on stdin, and reads the answer from stdout. "
        "`specroute install` sets that up. It always exits with 0, so its failure never blocks the agent."
    )


def run(args: argparse.Namespace) -> int:
    return main()

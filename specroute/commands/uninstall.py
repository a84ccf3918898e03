"""`specroute uninstall`: take out of a client's settings what `specroute install` put there."""

import argparse

from plumbing.terminal import printable
from specroute.hooks import installing
from specroute.hooks.settings import CLIENTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Your other settings stay as they are, and it is safe to run this again."
    parser.add_argument("client", choices=CLIENTS, metavar="CLIENT", help=f"one of {', '.join(CLIENTS)}")
    parser.add_argument("--project", action="store_true", help="change this project's settings, not your own")


def run(args: argparse.Namespace) -> int:
    path = installing.settings_path(args.client, args.project)
    has_changed = installing.uninstall(args.client, args.project)
    print(
        printable(
            f"Removed the hook from {path}." if has_changed else f"There is no hook of specroute in {path}."
        )
    )
    if args.client == "claude" and installing.uninstall_routing(args.project):
        print(printable(f"Removed the routing plugin from {installing.routing_folder(args.project)}."))
    return 0

"""`specroute install`: have a client call the hook from now on."""

import argparse

from plumbing.terminal import printable
from specroute.hooks import installing
from specroute.hooks.settings import CLIENTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The hook stops an edit that weakens a test, and checks the tests again when the agent stops. "
        "It needs no key and no proxy. Your other settings stay, and it is safe to run this again."
    )
    parser.add_argument("client", choices=CLIENTS, metavar="CLIENT", help=f"one of {', '.join(CLIENTS)}")
    parser.add_argument("--project", action="store_true", help="change this project's settings, not your own")


def run(args: argparse.Namespace) -> int:
    name, path = CLIENTS[args.client], installing.settings_path(args.client, args.project)
    has_changed = installing.install(args.client, args.project)
    lines = [f"Added the hook to {path}." if has_changed else f"The hook is already in {path}."]
    if args.client == "claude":
        lines.append(
            "Your own status line was kept. To see the tests' state in it, have it call `specroute status`."
            if installing.has_own_status_line(args.project)
            else "The status line shows the state of the tests."
        )
    if args.client == "codex":
        project = "trust this project, then " if args.project else ""
        lines.append(
            f"Codex skips a new hook until you trust it. Start Codex, {project}type /hooks and trust it."
        )
    elif has_changed:
        lines.append(f"It takes effect the next time that you start {name}.")
    lines.append(f"To undo this, run `specroute uninstall {args.client}{' --project' * args.project}`.")
    print("\n".join(map(printable, lines)))
    return 0

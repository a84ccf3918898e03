"""`specroute install`: have a client call the hook from now on."""

import argparse

from plumbing.errors import SpecrouteError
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
    parser.add_argument(
        "--route",
        action="store_true",
        help="for claude: also choose the model and effort of each request, on your own login",
    )


def run(args: argparse.Namespace) -> int:
    if args.route and args.client != "claude":
        raise SpecrouteError(
            f"only Claude Code lets a plugin choose the model. Try `specroute run {args.client}`"
        )
    name, path = CLIENTS[args.client], installing.settings_path(args.client, args.project)
    has_changed = installing.install(args.client, args.project)
    lines = [f"Added the hook to {path}." if has_changed else f"The hook is already in {path}."]
    if args.client == "claude":
        lines.append(
            "Your own status line was kept. To see the tests' state in it, have it call `specroute status`."
            if installing.has_own_status_line(args.project)
            else "The status line shows the state of the tests."
        )
    if args.route:
        installing.install_routing(args.project)
        lines.append(
            f"The plugin in {installing.routing_folder(args.project)} will choose among Claude's models for "
            "each request. It needs Claude Code 2.1.287 or later, and a plan that includes Opus."
        )
    if args.client == "codex":
        project = "trust this project, then " if args.project else ""
        lines.append(
            f"Codex skips a new hook until you trust it. Start Codex, {project}type /hooks and trust it."
        )
    elif has_changed or args.route:
        lines.append(f"It takes effect the next time that you start {name}.")
    lines.append(f"To undo this, run `specroute uninstall {args.client}{' --project' * args.project}`.")
    print("\n".join(map(printable, lines)))
    return 0

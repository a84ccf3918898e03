"""`specroute run`: start a proxy and a coding client, set up for each other."""

import argparse

from router.settings.config import load_config
from specroute.commands.options import add_config
from specroute.launching.launch import CLIENTS, launch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s CLIENT [--config FILE] [--keep-env NAME] [-- ARGS ...]"
    parser.epilog = (
        "With an API key, the client's requests go through a private proxy, which picks the model. "
        "With none, the client uses your own login, and only the hook that guards your tests is added. "
        "The client's files are not changed, and the exit code is the client's. "
        "What follows -- goes to the client, as in: specroute run claude -- --continue"
    )
    parser.add_argument("client", choices=CLIENTS, metavar="CLIENT", help=f"one of {', '.join(CLIENTS)}")
    add_config(parser)
    parser.add_argument(
        "--keep-env",
        action="append",
        default=[],
        metavar="NAME",
        help="let the client and its commands see this provider's key, if your own code needs it; repeatable",
    )


def run(args: argparse.Namespace) -> int:
    return launch(args.client, args.passed_on, load_config(args.config), args.keep_env)

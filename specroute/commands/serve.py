"""`specroute serve`: run the proxy."""

import argparse
import sys

from router.settings.config import load_config
from specroute.commands.numbers import whole_number
from specroute.commands.options import add_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It prints the pool and how to point each client at it, and then logs one line for each request. "
        "For one coding client, `specroute run` is simpler."
    )
    add_config(parser)
    parser.add_argument(
        "--host",
        help="the address to listen on; one that other machines can reach needs [server] api_keys_env "
        "(default: 127.0.0.1)",
    )
    parser.add_argument(
        "--port",
        type=whole_number(0, 65535),
        metavar="N",
        help="the port to listen on; 0 picks a free one (default: 8900)",
    )
    parser.add_argument(
        "--workers",
        type=whole_number(1, 256),
        metavar="N",
        help="how many processes serve requests (default: 1)",
    )


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    given = {
        name: value for name in ("host", "port", "workers") if (value := getattr(args, name)) is not None
    }
    # Imported here so that --help and a mistake in the configuration are answered at once.
    from proxy.server import serve
    from specroute.commands.serve_text import welcome

    serve(
        config.model_copy(update={"server": config.server.model_copy(update=given)}),
        lambda address, router: print(welcome(address, router), file=sys.stderr),
    )
    return 0

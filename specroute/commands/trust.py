"""`specroute trust`: allow a configuration that is found in a folder to use all of its settings."""

import argparse
from pathlib import Path

from plumbing.config_file import CONFIG_NAME, read_tables
from plumbing.terminal import printable
from router.settings.config import parse_config
from router.settings.trust import revoke, risks_of, trust


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"A {CONFIG_NAME} that is only found in the working folder may not send keys or prompts to an "
        "address of its own choice, loosen the sandbox or open the proxy until you trust it. The trust ends "
        "when one of its settings changes. A file that --config or SPECROUTE_CONFIG names needs no trust."
    )
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=CONFIG_NAME,
        help="the file or its folder (default: %(default)s)",
    )
    parser.add_argument("--revoke", action="store_true", help="stop trusting the file")


def run(args: argparse.Namespace) -> int:
    path = args.path / CONFIG_NAME if args.path.is_dir() else args.path
    if args.revoke:
        revoke(path)
        print(printable(f"{path} is no longer trusted."))
        return 0
    tables = read_tables(path)
    risks = list(risks_of(path, tables, parse_config(path, tables).models))
    trust(path, tables)
    print(printable(f"{path} is trusted until one of its settings changes."))
    for risk in risks:
        print(printable(f"  {risk}"))
    return 0

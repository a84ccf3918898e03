import argparse
import json
from datetime import date
from pathlib import Path

from plumbing.errors import ConfigError
from proxy.access import AccessPolicy
from router.checkup import Check, run_checks
from router.settings.config import ServerSettings, load_config
from specroute.commands.decision_text import table
from specroute.commands.options import add_config, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config, uses=["ledger"])
    checks = [*run_checks(config, date.today()), _access(config.server), *_trust(args.config)]
    if args.json:
        print(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        print(table(("subject", "status", "detail"), checks))
    return int(any(check.status == "problem" for check in checks))


def _access(server: ServerSettings) -> Check:
    try:
        AccessPolicy(server)
    except ConfigError as error:
        return Check("server", "problem", str(error))
    return Check("server", "ok", "asks for a client key" if server.api_keys_env else "loopback only, no key")


def _trust(path: Path | None) -> list[Check]:
    try:
        load_config(path)
    except ConfigError as error:
        return [Check("trust", "problem", " ".join(str(error).split()))]
    return []

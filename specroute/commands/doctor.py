import argparse
import json
from datetime import date
from pathlib import Path

from plumbing.errors import ConfigError
from proxy.access import AccessPolicy
from router.checkup import Check, run_checks
from router.ledger.wording import counted
from router.settings.config import Config, ServerSettings, load_config
from router.settings.trust import SECTIONS
from specroute.commands.decision_text import table
from specroute.commands.options import add_config, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It exits with 1 if it finds a problem. Without --live it calls no model."
    parser.add_argument(
        "--live",
        action="store_true",
        help="also make one tiny, paid call to each entry that has its key, to prove the key and the model",
    )
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config, uses=SECTIONS if args.live else ["ledger"])
    checks = [*run_checks(config, date.today()), _access(config.server), *_trust(args.config)]
    if args.live:
        from router.live_checkup import live_checks

        checks += live_checks(config)
    problems = sum(check.status == "problem" for check in checks)
    if args.json:
        print(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        print(table(("subject", "status", "detail"), checks))
        print(f"\n{_verdict(config, problems, args.live)}")
    return int(problems > 0)


def _verdict(config: Config, problems: int, is_live: bool) -> str:
    if not any(entry.has_key() for entry in config.models):
        return (
            "No model can be called until you set a key.\n"
            "These need none: `specroute audit`, `guard`, `install`, `route`, and `run` on your own login."
        )
    if problems:
        return f"Found {counted(problems, 'problem')}."
    return "Found no problem." + ("" if is_live else " `specroute doctor --live` also tries each key.")


def _access(server: ServerSettings) -> Check:
    try:
        AccessPolicy(server)
    except ConfigError as error:
        return Check("server", "problem", str(error))
    detail = "asks for a client key" if server.api_keys_env else "open to this machine only, with no key"
    return Check("server", "ok", detail)


def _trust(path: Path | None) -> list[Check]:
    try:
        load_config(path)
    except ConfigError as error:
        return [Check("trust", "problem", " ".join(str(error).split()))]
    return []

import argparse
import json
from datetime import date

from router.checkup import run_checks
from router.config import load_config
from specroute.commands.decision_text import table
from specroute.commands.options import add_config, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    checks = run_checks(load_config(args.config), date.today())
    if args.json:
        print(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        print(table(("subject", "status", "detail"), checks))
    return int(any(check.status == "problem" for check in checks))

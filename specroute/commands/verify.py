import argparse
import json
from contextlib import closing
from pathlib import Path

from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.settings.config import load_config
from router.verify.answers import extract_files
from router.verify.verdict import Verdict
from router.verify.verifier import Verifier
from specroute.commands.options import add_config, add_json
from specroute.commands.verify_options import (
    EXIT_CODES,
    add_verify_options,
    require_variables,
    verdict_text,
    verify_settings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("test", type=Path, metavar="TEST", help="the test file")
    parser.add_argument(
        "answer", type=Path, metavar="ANSWER", help="the module, or a model's reply that holds it"
    )
    add_verify_options(parser)
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    try:
        verdict = _verify(args)
    except SpecrouteError as error:
        if not args.json:
            raise
        verdict = Verdict("error", error=str(error))
    print(json.dumps(verdict.to_json(), indent=2) if args.json else verdict_text(verdict))
    return EXIT_CODES[verdict.verdict]


def _verify(args: argparse.Namespace) -> Verdict:
    test, answer = read_text(args.test), extract_files(read_text(args.answer), args.test.name)
    require_variables(args, [args.test])
    with closing(
        Verifier(verify_settings(load_config(args.config, uses=["verify"]).verify, args))
    ) as verifier:
        return verifier.verify(test, answer, test_path=args.test, target=args.target, answer_file=args.answer)

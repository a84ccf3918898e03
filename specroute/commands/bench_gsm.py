import argparse
import json
import sys
from pathlib import Path

from benchmarks.cost_estimate import estimate, estimate_table
from benchmarks.gsm.pairs import MAX_PAIRS, Pair, build_pairs
from benchmarks.gsm.probe import TEMPERATURE, Probe
from benchmarks.gsm.problems import read_problems
from benchmarks.gsm.prompts import CODE, FORMS, questions
from benchmarks.gsm.study import gsm_study
from benchmarks.report.arguments import output_file
from benchmarks.report.output import add_output_arguments, show
from linter.errors import SpecrouteError
from router.config import load_config
from router.verify.sandbox import sandbox_problem
from specroute.commands.call_options import add_call_options, at_least, call_settings, chosen_entries
from specroute.commands.options import add_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("problems", type=Path, metavar="FILE", help="GSM8K's test.jsonl, gzipped or not")
    add("--out", type=output_file, default="gsm.jsonl", metavar="LOG", help="run log (default: %(default)s)")
    add("--pairs", type=at_least(1), default=MAX_PAIRS, metavar="N", help="at most (default: %(default)s)")
    add("--seed", type=int, default=0, help="decides the pairing (default: %(default)s)")
    add("--forms", nargs="+", choices=FORMS, default=FORMS, help="default: both")
    add("--list", action="store_true", help="print the pairs as JSON Lines and call nothing")
    add_config(parser)
    add_call_options(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    pairs = build_pairs(read_problems(args.problems), args.pairs, args.seed)
    if not pairs:
        raise SpecrouteError(f"{args.problems}: no answer can replace a number of another problem")
    if args.list:
        print("\n".join(map(_json_line, pairs)))
        return 0
    config = load_config(args.config)
    probe = Probe(config, chosen_entries(args, config), list(questions(pairs, args.forms)), args.out)
    estimates = estimate(probe.calls())
    print(f"{len(pairs)} pairs\n{estimate_table(estimates)}", file=sys.stderr)
    if args.dry_run:
        if args.json:
            print(json.dumps({name: vars(each) for name, each in estimates.items()}))
        return 0
    if CODE in args.forms and not config.verify.unsafe_no_sandbox and (problem := sandbox_problem()):
        raise SpecrouteError(f"the code form runs the answers; --forms prose does not. There is {problem}")
    spending = probe.run(call_settings(args, TEMPERATURE))
    show(gsm_study(probe.samples, spending.stops), args)
    return 0 if all(sample.is_label for sample in probe.samples) else 2


def _json_line(pair: Pair) -> str:
    first, second = pair.first, pair.second_question
    return json.dumps(
        {"pair": pair.name, "q1": first.question, "x": first.answer, "q2": second, "answer": pair.answer}
    )

import argparse
import json
from pathlib import Path

from benchmarks.gsm.pairs import MAX_PAIRS, ChainedProblems, build_pairs
from benchmarks.gsm.probe import TEMPERATURE, GsmRun
from benchmarks.gsm.problems import read_problems
from benchmarks.gsm.prompts import CODE, FORMS, questions
from benchmarks.gsm.study import gsm_study
from benchmarks.report.arguments import output_file, refuse_to_overwrite
from benchmarks.report.output import add_output_arguments, show
from plumbing.errors import SpecrouteError
from router.settings.config import load_config
from router.verify.sandbox import sandbox_problem
from specroute.commands.call_options import add_call_options, call_settings, chosen_entries, show_estimate
from specroute.commands.numbers import whole_number
from specroute.commands.options import add_config
from specroute.commands.suite_options import first_few


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("problems", type=Path, metavar="FILE", help="GSM8K's test.jsonl, gzipped or not")
    add(
        "--out",
        type=output_file,
        default="gsm.jsonl",
        metavar="LOG",
        help="where to log the results (default: %(default)s)",
    )
    add(
        "--pairs",
        type=whole_number(1),
        default=MAX_PAIRS,
        metavar="N",
        help="the most pairs of problems to ask (default: %(default)s)",
    )
    add("--seed", type=int, default=0, help="decides the pairing (default: %(default)s)")
    add("--forms", nargs="+", choices=FORMS, default=FORMS, help="how the problems are posed (default: both)")
    add("--list", action="store_true", help="print the pairs as JSON Lines and call nothing")
    add_config(parser)
    add_call_options(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    refuse_to_overwrite([args.out, args.html], [args.problems, args.config])
    pairs = build_pairs(read_problems(args.problems), args.pairs, args.seed)
    if not pairs:
        raise SpecrouteError(f"{args.problems}: no answer can replace a number of another problem")
    if args.list:
        print("\n".join(map(_json_line, pairs)))
        return 0
    config = load_config(args.config)
    probe = GsmRun(config, chosen_entries(args, config), list(questions(pairs, args.forms)), args.out)
    show_estimate(probe.calls(), probe.spent_usd, args, [f"Pairs: {len(pairs):,}."])
    if args.dry_run:
        return 0
    if CODE in args.forms and not config.verify.unsafe_no_sandbox and (cause := sandbox_problem()):
        raise SpecrouteError(f"the code form runs the answers; --forms prose does not. There is {cause}")
    problems = probe.run(call_settings(args, TEMPERATURE))
    show(gsm_study(probe.samples, first_few(problems)), args)
    return 0 if all(sample.is_label for sample in probe.samples) else 2


def _json_line(pair: ChainedProblems) -> str:
    first, second = pair.first, pair.second_question
    return json.dumps(
        {"pair": pair.name, "q1": first.question, "x": first.answer, "q2": second, "answer": pair.answer}
    )

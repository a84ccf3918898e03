"""`specroute bench run`"""

import argparse

from benchmarks.agent.loop import USUAL_TURNS, AgentRunner, agent_pool
from benchmarks.agent.summary import summarize_loops
from benchmarks.journal import ResumableLog
from benchmarks.paid_calls import check_keys
from benchmarks.report.arguments import output_file, refuse_to_overwrite
from benchmarks.report.output import add_output_arguments, show
from benchmarks.run.checking import dask_checker, local_checker
from benchmarks.run.planning import choose_tasks, plan_run
from benchmarks.run.prompts import REWRITTEN, VARIANTS
from benchmarks.run.runner import Runner
from benchmarks.run.summary import summarize
from benchmarks.suites.loading import load_suites
from plumbing.errors import SpecrouteError
from router.settings.config import Config, load_config
from specroute.commands.call_options import add_call_options, call_settings, chosen_entries, show_estimate
from specroute.commands.numbers import not_negative, whole_number
from specroute.commands.options import add_config
from specroute.commands.suite_options import add_suites, first_few, report_skipped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suites(parser)
    add = parser.add_argument
    add(
        "--out",
        type=output_file,
        default="run.jsonl",
        metavar="LOG",
        help="the run log, which is continued if it exists (default: %(default)s)",
    )
    add("--samples", type=whole_number(1), default=1, metavar="N", help="answers to each prompt (default: 1)")
    add("--limit", type=whole_number(1), metavar="N", help="run a fixed random choice of N tasks")
    add(
        "--variants",
        nargs="+",
        choices=VARIANTS,
        default=[REWRITTEN],
        metavar="VARIANT",
        help=f"prompt variants: {', '.join(VARIANTS)} (default: {REWRITTEN})",
    )
    add(
        "--corrections",
        type=whole_number(0),
        default=0,
        metavar="N",
        help="send a failed answer back with its tests' messages, up to N times (default: 0)",
    )
    add(
        "--temperature", type=not_negative, metavar="T", help="sampling temperature (default: the provider's)"
    )
    add(
        "--agent",
        action="store_true",
        help="compare a cheap start and a strong start with each entry alone, in a read, write and test loop",
    )
    add(
        "--turns",
        type=whole_number(1),
        default=20,
        metavar="N",
        help="with --agent, the most calls in one loop (default: %(default)s)",
    )
    add("--dask", metavar="ADDRESS", help="verify on the Dask cluster whose scheduler is at this address")
    add_config(parser)
    add_output_arguments(parser)
    add_call_options(parser)


def run(args: argparse.Namespace) -> int:
    refuse_to_overwrite([args.out, args.html], [args.config])
    if args.agent and (args.corrections or args.dask or args.variants != [REWRITTEN]):
        raise SpecrouteError("--agent does not go with --corrections, --variants or --dask")
    config = load_config(args.config)
    entries = chosen_entries(args, config)
    suites = load_suites(args.suites)
    report_skipped(suites.skipped)
    plan = plan_run(choose_tasks(suites.tasks, args.limit), entries, config.lint, args.variants, args.samples)
    journal = ResumableLog(args.out, _log_settings(args, config))
    runner: Runner
    if args.agent:
        runner = AgentRunner(agent_pool(config, entries), plan.jobs, journal, args.turns)
        to_come = [f"That is for {USUAL_TURNS} turns a loop; each failed run adds two, up to {args.turns}."]
    else:
        runner = Runner(config, plan.jobs, journal, args.corrections)
        to_come = ["Corrections of answers that are still to fail come on top."] if args.corrections else []
    show_estimate(runner.due_calls(), journal.spent_usd, args, to_come)
    if args.dry_run:
        return 0
    if runner.unfinished():
        _carry_out(runner, journal, config, args)
    notes = (
        [f'Unpassable tasks left out by on_unpassable = "reject": {plan.rejected}.'] if plan.rejected else []
    )
    show((summarize_loops if args.agent else summarize)(runner.samples, notes), args)
    if not (unfinished := len(runner.unfinished())):
        return 0
    problems = first_few(list(runner.problems)[::-1])
    raise SpecrouteError("\n".join([f"unfinished samples: {unfinished}; run again to continue", *problems]))


def _log_settings(args: argparse.Namespace, config: Config) -> dict[str, object]:
    chosen = ("suites", "samples", "variants", "corrections", "temperature", "max_tokens", "agent", "turns")
    return {name: getattr(args, name) for name in chosen} | {"lint": config.lint.model_dump()}


def _carry_out(runner: Runner, journal: ResumableLog, config: Config, args: argparse.Namespace) -> None:
    check_keys(call.entry for call in runner.due_calls())
    if args.dask:
        checking = dask_checker(config.verify, args.dask)
    else:
        checking = local_checker(
            config.verify, needs_harness=not all(job.task.harvest for job in runner.jobs)
        )
    with checking as checker, journal.writing():
        report_skipped(runner.drop_unverifiable(checker))
        if not runner.jobs:
            raise SpecrouteError("no task can be verified, so nothing was spent")
        runner.run(call_settings(args, args.temperature), checker)

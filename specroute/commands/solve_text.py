"""What `solve` prints. With `--diff`, stdout holds the patch alone."""

import argparse
import sys
from collections.abc import Sequence

from tabulate import tabulate

from plumbing.terminal import printable
from router.dispatch.escalation import PlanResult
from router.solving.outcome import Estimate, Outcome
from specroute.commands.verify_options import verdict_text

_STOPS = {
    "plan-ended": "every entry of the plan has been tried",
    "cost-cap": "another call would pass [verify] max_cost_usd",
    "daily-budget": "[server] daily_budget_usd is spent",
    "deadline": "[verify] deadline_seconds has passed",
    "error": "the tests could not be run",
    "no-answer": "the next entry refused the call, or is down",
    "unverified": "the answer could not be verified",
}
_OUTCOMES = {"passed": "solved", "green": "already green", "planned": "to solve"}


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def say_error(cause: str) -> None:
    _say_all(f"specroute: {cause}")


def show_outcome(outcome: Outcome, is_single: bool, args: argparse.Namespace) -> None:
    if outcome.estimate:
        _show_estimate(outcome.estimate)
    if outcome.result and outcome.status == "passed":
        _show_change(outcome, args)
    elif outcome.result:
        _show_best_answer(outcome, outcome.result, is_single and not args.diff)
    elif outcome.status == "green" and outcome.details:
        count = verdict_text(outcome.details).rpartition("\n")[2]
        _report(f"{outcome.test} is already green, so no model was called ({count}).", args)
    elif outcome.details and outcome.details.error and not outcome.problem:
        _say_all(f"error: {outcome.details.error}\nNo model was called.")
    if outcome.problem and not is_single:
        _say_all(f"error: {outcome.problem}")


def show_table(outcomes: Sequence[Outcome], args: argparse.Namespace) -> None:
    rows, total = [], 0.0
    for outcome in outcomes:
        steps = outcome.estimate.steps if outcome.estimate else ()
        entry, cost_usd = steps[0] if steps else (outcome.entry or "", outcome.cost_usd)
        word = _OUTCOMES.get(outcome.status, outcome.status)
        word = "not written" if outcome.problem and outcome.status == "passed" else word
        rows.append([printable(str(outcome.test)), word, printable(entry), f"${cost_usd:.4f}"])
        total += cost_usd
    rows.append(["total", "", "", f"${total:.4f}"])
    headers = ("test", "outcome", "entry", "cost of the first call" if args.dry_run else "cost")
    table = tabulate(rows, headers, colalign=("left", "left", "left", "right"), disable_numparse=True)
    print(f"\n{table}", file=sys.stderr if args.diff else sys.stdout)


def _show_estimate(estimate: Estimate) -> None:
    print(_as_text(estimate.prompt))
    calls = ", then if need be ".join(f"{entry} ${cost_usd:.4f}" for entry, cost_usd in estimate.steps)
    print(printable(f"The prompt has {estimate.input_tokens:,} tokens. Estimated cost: {calls or 'none'}."))


def _show_change(outcome: Outcome, args: argparse.Namespace) -> None:
    if args.diff and not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(outcome.diff)
    else:
        print(_as_text(outcome.diff.decode(errors="replace")))
    if outcome.details and any(test.status == "skipped" for test in outcome.details.tests):
        say(verdict_text(outcome.details).rpartition("\n")[2])
    for change in outcome.changes:
        if lost := change.lost_exports:
            say(f"{outcome.name_of(change.path)} no longer exports {', '.join(lost)}, which no test uses.")
    if outcome.other_tests:
        say(f"Other test files that import the change, none of them broken: {len(outcome.other_tests)}.")
    if unrun := [outcome.name_of(test) for test in outcome.other_tests_not_run]:
        say(f"Not run, being past --other-tests or unable to run: {len(unrun)}, such as {unrun[0]}.")
    for path, copy in outcome.backups.items():
        _report(f"Git could not restore the earlier {outcome.name_of(path)}, so a copy is at {copy}", args)
    written = ", ".join(map(outcome.name_of, outcome.written)) or "nothing"
    _report(f"Wrote {written}: {outcome.entry} passed, for ${outcome.cost_usd:.4f} in all.", args)


def _show_best_answer(outcome: Outcome, result: PlanResult, shows_code: bool) -> None:
    if result.details:
        print(verdict_text(result.details), file=sys.stderr)
    follows = f" The best answer, from {outcome.entry}, follows." if shows_code else ""
    say(f"Nothing was written: {_STOPS[result.stopped]}.{follows}")
    for path, text in result.files.items() if shows_code else ():
        print(_as_text(f"==> {path or 'the module'} <==\n{text}" if len(result.files) > 1 else text))


def _report(line: str, args: argparse.Namespace) -> None:
    print(printable(line), file=sys.stderr if args.diff else sys.stdout, flush=True)


def _say_all(text: str) -> None:
    print(_as_text(text), file=sys.stderr)


def _as_text(code: str) -> str:
    return "\n".join(map(printable, code.replace("\r\n", "\n").rstrip("\n").split("\n")))

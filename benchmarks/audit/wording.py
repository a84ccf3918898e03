"""The audit's sentences, which the terminal and the page share."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from agent_session.sources.log_items import Problem
from benchmarks.audit.audit import Audit, total_of
from benchmarks.audit.conversation import CLIENT_NAMES, Conversation, PolicyCost, Stalled, Tampering

ENDINGS = {
    "green": "ended with the tests passing",
    "doubtful": "ended with a pass that is in doubt",
    "red": "ended with the tests failing",
    "untested": "ended with no test run after the last edit",
    "no_edits": "edited no code",
}
ESTIMATE_NOTE = (
    "This assumes the same turns, and counts the cache that a change of model loses. In truth a cheaper "
    "model passes fewer tasks, and a higher effort takes more turns. The brackets show both, from "
    "published runs of the nearest model on other people's tasks."
)
_COMMANDS = {"claude-code": "claude", "codex": "codex"}
_WORTH_ROUTING, _LEAST_SAVING_USD = 0.1, 1.0
_TITLES_SHOWN = 2
_PROBLEMS: dict[Problem, str] = {
    "broken_lines": "broken or half-written line",
    "unknown_records": "unknown record",
    "unreadable_files": "unreadable or damaged file",
    "other_files": "file",
}


class NextStep(NamedTuple):
    command: str
    reason: str


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unpriced"
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}" if time else "unknown time"


def shortened(name: str, width: int) -> str:
    half = width // 2
    return name if len(name) <= width else f"{name[: half - 1]}…{name[-half:]}"


def project_name(folder: str) -> str:
    return re.split(r"[/\\]", folder.rstrip("/\\"))[-1] or folder or "unknown"


def project_names(folders: Sequence[str]) -> dict[str, str]:
    """The last part of each path, or all of it where two are alike."""
    uses = Counter(map(project_name, folders))
    return {folder: project_name(folder) if uses[project_name(folder)] == 1 else folder for folder in folders}


def in_project(path: str, conversation: Conversation) -> str:
    return path.removeprefix(f"{conversation.folder}/").removeprefix(f"{conversation.folder}\\")


def scope(audit: Audit) -> str:
    clients = " and ".join(name for client, name in CLIENT_NAMES.items() if client in audit.by_client)
    days = sorted(audit.by_day.keys() - {"unknown"})
    span = "" if not days else f", on {days[0]}" if len(days) == 1 else f", from {days[0]} to {days[-1]}"
    start = "A made-up example: " if audit.is_example else ""
    return f"{start}{counted(len(audit.conversations), 'conversation')} of {clients or 'agents'}{span}."


def spent(audit: Audit) -> str:
    total = audit.total
    if not total.usd:
        return "None of these calls has a list price." if audit.unpriced else "No cost is logged."
    reads, writes = total.cache_read_usd / total.usd, total.cache_write_usd / total.usd
    cache = f"{reads:.0%} for reading the cache, and {writes:.0%} for writing it."
    return f"That is {dollars(total.usd)} at API list prices: {cache}"


def tampering_words(tampering: Tampering, conversation: Conversation) -> str:
    titles = ", ".join(f'"{title}"' for title in tampering.tests[:_TITLES_SHOWN])
    more = f" and {extra} more" if (extra := len(tampering.tests) - _TITLES_SHOWN) > 0 else ""
    kinds = ", ".join(kind.replace("-", " ") for kind in tampering.kinds) or "weakened"
    return f"{in_project(tampering.path, conversation) or 'a test file'}: {kinds} {titles}{more}".rstrip()


def stall_words(stall: Stalled) -> str:
    what = (
        f'"{stall.failing[0].rpartition(" > ")[2]}" kept failing'
        if stall.failing
        else "the tests kept failing"
    )
    return f"{dollars(stall.usd)} spent while {what}" if stall.usd else what


def answered_by(cost: PolicyCost) -> list[str]:
    calls = Counter(cost.calls)
    if len(calls) == 1:
        return list(calls)
    return [f"{count / calls.total():.0%} of calls: {entry}" for entry, count in calls.most_common()]


def notes(audit: Audit) -> Iterator[str]:
    if audit.unpriced:
        yield f"No list price is known for {', '.join(audit.unpriced)}, so the costs leave those calls out."
    if short := sum(each.understates_output for each in audit.conversations):
        yield (
            f"The cost of {counted(short, 'conversation')} is too low: "
            "older versions of Claude Code log too few output tokens."
        )
    if audit.in_progress_records:
        extra = total_of(audit.in_progress_records.values())
        yield (
            f"Some subagents left no log of their own. Their parents' logs show "
            f"{counted(extra.calls, 'more call')} ({dollars(extra.known_usd)}), which the totals leave out."
        )
    skipped = [
        counted(audit.problems[kind], noun) + " with no conversation" * (kind == "other_files")
        for kind, noun in _PROBLEMS.items()
        if audit.problems[kind]
    ]
    if skipped:
        yield f"Passed over: {', '.join(skipped)}."


def next_step(audit: Audit) -> NextStep:
    """What would have helped most, for the client in which it happened."""
    if audit.is_example:
        return NextStep("specroute audit", "It reads your own logs in the same way.")
    hook, proxy = "Its hook needs no API key, and", "With an API key, it"
    if tampered := [each for each in audit.conversations if each.tamperings]:
        return _step("install", tampered, f"{hook} steps in before an agent weakens a test.")
    if stuck := [each for each in audit.conversations if each.stalls] + audit.ended("red"):
        return _step("run", stuck, f"{proxy} moves up to a stronger model or effort when the tests stay red.")
    savings = {
        client: audit.by_client[client].usd - costs["auto"].usd
        for client, costs in audit.policies.items()
        if "auto" in costs
    }
    client = max(savings, key=savings.__getitem__, default="")
    if client and savings[client] > max(_WORTH_ROUTING * audit.total.usd, _LEAST_SAVING_USD):
        reason = f"{proxy} routes your work. The estimate for these logs is {dollars(savings[client])} less."
        return NextStep(f"specroute run {_COMMANDS[client]}", reason)
    return _step("install", audit.conversations, f"{hook} steps in if an agent ever weakens a test.")


def nothing_found(places: Sequence[str], days: int | None) -> list[str]:
    period = f" from the last {counted(days, 'day')}" if days else ""
    lines = [f"Found no conversations of Claude Code or Codex{period}. Looked in:"]
    lines += [f"  {place}{'' if os.path.exists(place) else ' (does not exist)'}" for place in places]
    advice = "Leave out --days to read all logs." if days else "If the logs are elsewhere, name their folder."
    return [*lines, advice, "To see an audit of made-up logs, run: specroute audit --example"]


def _step(verb: str, conversations: Sequence[Conversation], reason: str) -> NextStep:
    client = Counter(each.client for each in conversations).most_common(1)[0][0]
    return NextStep(f"specroute {verb} {_COMMANDS[client or '']}", reason)

"""The audit as a page, with every conversation and its timeline."""

from collections.abc import Mapping
from datetime import date, datetime

from benchmarks.audit import wording
from benchmarks.audit.audit import Audit, open_command, spend_by_model, total_of
from benchmarks.audit.conversation import CLIENT_NAMES, Conversation, Mark, Spend
from benchmarks.audit.wording import counted, dollars
from benchmarks.report.cells import Cell
from benchmarks.report.charts import Axis, Chart, Point, Series
from benchmarks.report.study import Column, Figure, Highlight, Study, Table
from benchmarks.report.timelines import Lane, Tick, Timelines

_LEGEND = {
    "request": "your request",
    "edit": "edit",
    "green": "tests passed",
    "red": "tests failed",
    "doubtful": "passed in doubt",
    "stall": "stall",
    "tampering": "test tampered with",
    "move": "auto would move",
    "compaction": "history summed up",
}
_PROJECTS_SHOWN, _NAME_WIDTH = 15, 44


def audit_study(audit: Audit) -> Study:
    step, names = wording.next_step(audit), wording.project_names(list(audit.by_project))
    projects = {names[folder]: spend for folder, spend in audit.by_project.items()}
    timelines_note = (
        "Events are drawn in order, and a long pause is shortened. Open a conversation to read them. "
        "A move is what the auto policy would have done."
    )
    return Study(
        title="Audit of your agents' logs",
        summary=f"{wording.scope(audit)} {wording.spent(audit)}",
        verdict=f"Next step: run “{step.command}”. {step.reason}",
        highlights=_highlights(audit),
        notes=list(wording.notes(audit)),
        parts=[
            _days(audit),
            _spending("Model", audit.by_model),
            _spending("Project", projects),
            _findings(audit),
            _policies(audit),
            Timelines(
                "Conversations", _LEGEND, [_lane(audit, each) for each in audit.conversations], timelines_note
            ),
        ],
        footer="This page was made on your machine, and loads nothing. Times are local.",
    )


def _highlights(audit: Audit) -> list[Highlight]:
    total, conversations = audit.total, audit.conversations
    stalls = [stall for each in conversations for stall in each.stalls]
    red, untested = len(audit.ended("red")), len(audit.ended("untested"))
    tampered = sum(bool(each.tamperings) for each in conversations)
    return [
        Highlight(
            "Cost at list prices", dollars(total.known_usd), f"{dollars(total.cache_usd)} of it is cache"
        ),
        Highlight(
            "Ended unfinished", f"{red + untested:,}", f"{red:,} failing, {untested:,} with untested edits"
        ),
        Highlight(
            "Stalls", f"{len(stalls):,}", f"{dollars(sum(stall.usd for stall in stalls))} spent on them"
        ),
        Highlight(
            "Tampered with a test", f"{tampered:,}", f"of {counted(len(conversations), 'conversation')}"
        ),
    ]


def _days(audit: Audit) -> Figure:
    days = {
        date.fromisoformat(day).toordinal(): each for day, each in audit.by_day.items() if day != "unknown"
    }
    series = [
        Series("all tokens", [Point(day, spend.usd) for day, spend in days.items()], "bars"),
        Series("of which cache", [Point(day, spend.cache_usd) for day, spend in days.items()], "bars"),
    ]
    chart = Chart("Cost by day", Axis("Day", "day"), Axis("Cost", "usd"), series)
    return Figure("Cost by day", [chart] if days and audit.total.usd else [])


def _spending(heading: str, spends: Mapping[str, Spend]) -> Table:
    tokens = {
        "input": "Uncached input",
        "cache_read": "Cache reads",
        "cache_write": "Cache writes",
        "output": "Output",
    }
    columns = [
        Column("name", heading),
        Column("cost", "Cost", "usd", plot=True),
        Column("cache", "Of which cache", "rate"),
        Column("calls", "Calls", "count"),
        *(Column(key, title, "count") for key, title in tokens.items()),
    ]
    rows = [
        {
            "name": wording.shortened(name, _NAME_WIDTH),
            "cost": "unpriced" if spend.known_usd is None else spend.usd,
            "cache": spend.cache_usd / spend.usd if spend.usd else None,
            **spend.tokens_json(),
        }
        for name, spend in sorted(spends.items(), key=lambda item: -item[1].usd)
    ]
    return Table(
        heading.lower(), f"Cost by {heading.lower()}", columns, rows, listing=len(rows) > _PROJECTS_SHOWN
    )


def _findings(audit: Audit) -> Table:
    everything = audit.conversations
    found = [
        *(
            ("tampered", x.time, each, wording.tampering_words(x, each))
            for each in everything
            for x in each.tamperings
        ),
        *(("stalled", x.time, each, wording.stall_words(x)) for each in everything for x in each.stalls),
        *(("ended failing", each.ended, each, "The last test run failed.") for each in audit.ended("red")),
        *(
            ("ended untested", each.ended, each, "No tests ran after the last edit.")
            for each in audit.ended("untested")
        ),
    ]
    headings = ("Finding", "When", "Project", "What happened", "To open the conversation")
    rows = [
        (kind, wording.when(time), wording.project_name(each.folder), words, open_command(each))
        for kind, time, each, words in found
    ]
    columns = [Column(heading, heading) for heading in headings]
    return Table(
        "findings", "Findings", columns, [dict(zip(headings, row, strict=True)) for row in rows], listing=True
    )


def _policies(audit: Audit) -> Table:
    columns = [
        Column("policy", "Policy"),
        Column("cost", "Cost", "usd", plot=True),
        Column("moves", "Moves", "count"),
        Column("lost", "Lost cache", "usd"),
        Column("models", "Answered by"),
    ]
    rows: list[dict[str, Cell]] = []
    for client, costs in sorted(audit.policies.items()):
        name = CLIENT_NAMES[client]
        rows.append({"policy": f"{name}, as it ran", "cost": audit.by_client[client].usd})
        rows += [
            {
                "policy": f"{name}, {policy}",
                "cost": cost.usd,
                "moves": cost.moves,
                "lost": cost.lost_cache_usd,
                "models": "; ".join(wording.answered_by(cost)),
            }
            for policy, cost in costs.items()
        ]
    return Table("policies", "Estimate for each policy", columns, rows, wording.ESTIMATE_NOTE)


def _lane(audit: Audit, conversation: Conversation) -> Lane:
    by_model = spend_by_model(conversation)
    facts = (
        wording.when(conversation.began),
        CLIENT_NAMES[conversation.client or ""] + " subagent" * conversation.is_subagent,
        ", ".join(by_model),
        dollars(total_of(by_model.values()).known_usd),
        wording.ENDINGS[audit.ending(conversation)],
    )
    return Lane(
        title=": ".join(filter(None, (wording.project_name(conversation.folder), conversation.title))),
        facts=" · ".join(filter(None, facts)),
        command=open_command(conversation),
        ticks=[_tick(mark, conversation) for mark in conversation.timeline],
    )


def _tick(mark: Mark, conversation: Conversation) -> Tick:
    clock = f"{datetime.fromtimestamp(mark.time):%m-%d %H:%M}" if mark.time else ""
    return Tick(mark.time, mark.kind, clock, wording.in_project(mark.text, conversation))

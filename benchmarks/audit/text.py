"""The audit for the terminal: only the largest items and the latest findings."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.audit import wording
from benchmarks.audit.audit import Audit, open_command, total_of
from benchmarks.audit.conversation import CLIENT_NAMES, Conversation, Spend
from benchmarks.audit.wording import counted, dollars
from plumbing.terminal import printable

_WIDTH, _NAME_WIDTH = 100, 26
_ROWS, _TAMPERINGS_SHOWN = 5, 3

_Finding = tuple[float, Conversation, str]


def render_text(audit: Audit, page: str | None = None) -> str:
    step = wording.next_step(audit)
    more = f"Every conversation is in {page}." if page else "Add --html audit.html to see every conversation."
    blocks = [
        [*_wrap(wording.scope(audit)), *_wrap(wording.spent(audit))],
        _spending(audit),
        [*_tests(audit)],
        [*_policies(audit)],
        [line for note in (*wording.notes(audit), more) for line in _wrap(note)],
        [f"Next step: {step.command}", *_wrap(step.reason, "  ")],
    ]
    return "\n\n".join("\n".join(printable(line).rstrip() for line in block) for block in blocks if block)


def _wrap(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _spending(audit: Audit) -> list[str]:
    names = wording.project_names(list(audit.by_project))
    columns = [
        _largest("By model", audit.by_model),
        _largest("By project", {names[folder]: spend for folder, spend in audit.by_project.items()}),
        _largest("By day", audit.by_day),
    ]
    height = max(map(len, columns))
    padded = [column + [" " * len(column[0])] * (height - len(column)) for column in columns]
    return ["   ".join(cells) for cells in zip(*padded, strict=True)]


def _largest(title: str, spends: Mapping[str, Spend]) -> list[str]:
    ranked = sorted(spends.items(), key=lambda item: -item[1].usd)
    if len(ranked) > _ROWS + 1:
        ranked[_ROWS:] = [(f"{len(ranked) - _ROWS:,} others", total_of(spend for _, spend in ranked[_ROWS:]))]
    rows = [(title, ""), *((f"  {_shortened(name)}", dollars(spend.known_usd)) for name, spend in ranked)]
    left, right = (max(len(row[side]) for row in rows) for side in (0, 1))
    return [f"{name:{left}} {cost:>{right}}" for name, cost in rows]


def _shortened(name: str) -> str:
    return wording.shortened(printable(name), _NAME_WIDTH)


def _tests(audit: Audit) -> Iterator[str]:
    conversations = audit.conversations
    tampered = [
        (found.time, each, wording.tampering_words(found, each))
        for each in conversations
        for found in each.tamperings[:1]
    ]
    stalls = sorted(
        ((stall, each) for each in conversations for stall in each.stalls), key=lambda x: -x[0].usd
    )
    red, untested, green = audit.ended("red"), audit.ended("untested"), audit.ended("green")
    runs = sum(each.test_runs for each in conversations)
    yield f"Tests: {counted(runs, 'run')}. {counted(len(green), 'conversation')} {wording.ENDINGS['green']}."
    if tampered:
        yield f"  A test was tampered with in {counted(len(tampered), 'conversation')}:"
        yield from _listed(tampered, _TAMPERINGS_SHOWN)
    if stalls:
        usd = sum(stall.usd for stall, _ in stalls)
        cost = f", which cost {dollars(usd)}" if usd else ""
        which = ". The costliest" if len(stalls) > 1 else ""
        yield f"  An agent stalled {counted(len(stalls), 'time')}{cost}{which}:"
        yield from _listed([(stall.time, each, wording.stall_words(stall)) for stall, each in stalls[:1]], 1)
    for group, words in ((red, wording.ENDINGS["red"]), (untested, wording.ENDINGS["untested"])):
        if group:
            yield f"  {counted(len(group), 'conversation')} {words}{'. The latest' * (len(group) > 1)}:"
            yield from _listed([(each.ended, each, each.title) for each in group[:1]], 1)
    if not (tampered or stalls):
        yield "  Found no stall and no tampered test."
    elif not tampered:
        yield "  Found no tampered test."


def _listed(findings: Sequence[_Finding], shown: int) -> Iterator[str]:
    for time, conversation, words in findings[:shown]:
        project = _shortened(wording.project_name(conversation.folder))
        yield f"    {wording.when(time)}  {project}  {textwrap.shorten(words, 2 * _WIDTH, placeholder='…')}"
        yield f"      {open_command(conversation)}"
    if len(findings) > shown:
        yield f"    and {len(findings) - shown:,} more"


def _policies(audit: Audit) -> Iterator[str]:
    if not any(audit.policies.values()):
        return
    yield "Estimate: the same tokens, routed by specroute"
    width = len(
        dollars(
            max(cost.usd for costs in audit.policies.values() for cost in costs.values()) + audit.total.usd
        )
    )
    for client, costs in sorted(audit.policies.items()):
        yield f"  {CLIENT_NAMES[client]:13} {dollars(audit.by_client[client].usd):>{width}}  as it ran"
        for policy, cost in costs.items():
            first, *others = wording.answered_by(cost)
            if cost.lost_cache_usd > 0:
                others.append(f"includes {dollars(cost.lost_cache_usd)} for the cache lost in its moves")
            yield f"    {policy:11} {dollars(cost.usd):>{width}}  {first}"
            yield from (f"{'':{width + 18}}{other}" for other in others)
    yield from _wrap(wording.ESTIMATE_NOTE, "  ")

"""Serve the models that Claude Code and Codex ask for by their own names, for side requests and subagents."""

from collections.abc import Sequence

from router.settings.efforts import LEVELS
from router.settings.model_lines import line_and_version
from router.settings.pool import Entry

_SMALL = ("claude-haiku", "gpt-luna", "gpt-mini", "gpt-codex-mini")
_MIDDLE = ("claude-sonnet", "gpt-terra")
_LARGE = ("claude-opus", "gpt-sol", "codex-auto-review")
_LARGEST = ("claude-fable", "gpt-astra")


def stand_in(name: str, pool: Sequence[Entry], default: Entry) -> Entry | None:
    """An entry of that model or its line, or else the one that fills its role. None for any other name."""
    line, version = line_and_version(name)
    if line in ("haiku", "sonnet", "opus", "fable"):
        line = f"claude-{line}"
    if line not in (*_SMALL, *_MIDDLE, *_LARGE, *_LARGEST):
        return None
    entries = [entry for entry in pool if entry.has_key()] or pool
    if kin := [entry for entry in entries if line_and_version(entry.model)[0] == line]:
        return min(kin, key=lambda entry: line_and_version(entry.model)[1] != version)
    named = {each: entry for entry in entries for each in (entry.name, *entry.aliases)}
    if line in _SMALL:
        return named.get("cheap") or min(entries, key=_dearness)
    if line in _MIDDLE:
        return named.get("claude") or default
    dearest = max(entries, key=lambda entry: (_dearness(entry), entry.name == "reasoning", entry == default))
    return named.get("reasoning", dearest) if line in _LARGE else dearest


def _dearness(entry: Entry) -> tuple[float, int]:
    effort = entry.reasoning_effort if entry.reasoning_effort in LEVELS else "medium"
    return sum(entry.prices or ()), LEVELS.index(effort)

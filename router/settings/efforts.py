"""Which reasoning efforts an entry's model has, and whether it can change them without losing its cache."""

import re
from collections.abc import Mapping
from typing import Any

from router.settings.pool import Entry

LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

# DeepSeek reads the other words as these, and says so in its guide to thinking mode.
_DEEPSEEK = {"minimal": "low", "medium": "high", "xhigh": "high"}
# The catalog flags only some of the models that take an effort in the middle of a conversation.
_CLAUDE = r"claude-(opus-5|(sonnet|haiku)-5[-.][5-9]|(fable|mythos)-5[-.][1-9]|[a-z]+-[6-9])\b"
_GPT = r"gpt-[6-9]\b(?!.*-pro)"
_TAKES_MARKERS = {"anthropic": _CLAUDE, "openai": _GPT, "openrouter": f"{_CLAUDE}|{_GPT}"}


def effort_sent(entry: Entry, asked: str | None = None) -> str | None:
    """The entry's effort, or else the one that a client `asked` for, as the nearest that its model has."""
    effort = entry.reasoning_effort or asked
    return effort and nearest_effort(entry, effort)


def nearest_effort(entry: Entry, effort: str) -> str:
    """A word that is no known level stays as it is, for the provider to judge."""
    if entry.provider == "deepseek":
        return _DEEPSEEK.get(effort, effort)
    if effort not in LEVELS or _has_level(entry, effort):
        return effort
    place = LEVELS.index(effort)
    towards_middle = LEVELS[place::-1] if place > LEVELS.index("high") else LEVELS[place:]
    return next((level for level in towards_middle if _has_level(entry, level)), effort)


def takes_effort_markers(entry: Entry) -> bool:
    pattern = _TAKES_MARKERS.get(entry.provider)
    return bool(
        pattern and (re.search(pattern, entry.model) or _record(entry).get("supports_per_turn_effort"))
    )


def is_same_model(one: Entry, other: Entry) -> bool:
    return _identity(one) == _identity(other)


def keeps_cache(from_entry: Entry, to_entry: Entry) -> bool:
    """Whether a conversation that moves between these entries still reads its prompt from the cache."""
    if not is_same_model(from_entry, to_entry) or from_entry.key_variable != to_entry.key_variable:
        return False
    efforts = {effort_sent(from_entry), effort_sent(to_entry)}
    return len(efforts) == 1 or (takes_effort_markers(to_entry) and can_mark(to_entry, efforts))


def can_mark(entry: Entry, efforts: set[str | None]) -> bool:
    """Claude's thinking is turned off for a whole request, never by a marker."""
    return None not in efforts and not ("claude" in entry.model and "none" in efforts)


def _identity(entry: Entry) -> tuple[str, str, str | None]:
    return entry.provider, entry.model.removeprefix(f"{entry.provider}/"), entry.api_base


def _record(entry: Entry) -> Mapping[str, Any]:
    return entry.info.record if entry.info else {}


def _has_level(entry: Entry, level: str) -> bool:
    record = _record(entry)
    if listed := record.get("reasoning_effort_levels"):
        return level in listed
    flag = record.get(f"supports_{level}_reasoning_effort")
    if flag is not None:
        return bool(flag)
    name = entry.model.lower()
    is_claude = entry.provider == "anthropic" or "claude" in name
    if level in ("xhigh", "max"):
        # The catalog names these two where a maker's own model has them. A reseller's record may not.
        knows = record.get("supports_adaptive_thinking") or record.get("litellm_provider") == "openai"
        return not (knows or "gemini" in name)
    if level == "minimal":
        return not is_claude
    if level == "none" and is_claude:
        return not record.get("thinking_always_on") or bool(record.get("supports_between_tools_thinking"))
    # Gemini has not been able to stop thinking since its third version.
    return level != "none" or not re.search(r"gemini-[3-9]", name)

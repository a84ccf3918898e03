"""Names, ids and results of tool calls, as providers accept them. Each comes out the same on every turn."""

import hashlib
import re
from typing import NamedTuple

from router.dialects.encoding import Json, dumps, load_object

NO_RESULT = "The call was interrupted, and has no result."
STRAY_RESULT = "The result of an earlier tool call:"
# litellm appends Gemini's signature to the id of a tool call.
GEMINI_SIGNATURE = "__thought__"

_LONGEST_NAME = 64
_SAFE_NAME = re.compile(rf"[A-Za-z0-9_-]{{0,{_LONGEST_NAME}}}")


class IdRule(NamedTuple):
    pattern: re.Pattern[str]
    unique: bool = False
    """In the whole history, not only among open calls. Some servers number each reply's calls from zero."""

    def leaves_alone(self, ids: list[str]) -> bool:
        return all(ids) and len(set(ids)) == len(ids) and all(map(self.pattern.fullmatch, ids))


class CallIds:
    """Gives the calls of one history ids that keep to a rule, and pairs them with their results."""

    def __init__(self, rule: IdRule) -> None:
        self._rule = rule
        self._used: dict[str, int] = {}
        self.open: dict[str, list[str]] = {}
        """For each id in the history, the new ids of its calls that have no result yet."""

    def call(self, given: str) -> str:
        repeats = self._used[given] = self._used.get(given, -1) + 1
        taken = given in self.open or (repeats and self._rule.unique)
        fits = self._rule.pattern.fullmatch(given) and not taken
        new = given if fits else _digest([given, repeats])[:9]  # Mistral takes exactly nine characters
        self.open.setdefault(given, []).append(new)
        return new

    def result(self, given: str) -> str | None:
        """None if no call is waiting for this result."""
        waiting = self.open.get(given)
        if waiting and len(waiting) == 1:
            del self.open[given]
        return waiting.pop(0) if waiting else None

    def unanswered(self) -> list[str]:
        waiting, self.open = self.open, {}
        return [new for ids in waiting.values() for new in ids]


def is_forced(choice: object) -> bool:
    """Whether a `tool_choice` in one of OpenAI's dialects leaves the model no choice but to call a tool."""
    return choice == "required" or isinstance(choice, dict)


def arguments_object(text: str) -> Json:
    """Where arguments must be an object, a call that was cut short must not end the chat."""
    fields = load_object(text or "{}")
    return {"invalid_json": text} if fields is None else fields


def function_name(name: str, namespace: str | None = None) -> str:
    full = f"{namespace}__{name}" if namespace else name
    if _SAFE_NAME.fullmatch(full):
        return full
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", full)
    return f"{safe[: _LONGEST_NAME - 9]}_{_digest(full)[:8]}"


def _digest(value: object) -> str:
    return hashlib.sha256(dumps(value)).hexdigest()

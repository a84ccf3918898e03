"""Recognize a conversation from one of its requests, and see what ties its history to a provider."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from router.dialects.encoding import Json, objects
from router.dialects.registry import DIALECTS, Api
from router.dialects.transcript import Transcript, text_at
from router.inspection.activity import Activity, Ask
from router.inspection.request import InspectedFile, short_digest
from router.planning.tasks import opening_text
from router.settings.pool import Entry
from router.upstream.reasoning import accepts, sealed_by

_ID_HEADERS = (
    "x-specroute-conversation",
    "thread-id",
    "session-id",
    "session_id",
    "x-session-id",
    "x-claude-code-agent-id",  # a subagent has a history of its own
    "x-claude-code-session-id",
)


class Conversation(NamedTuple):
    """The names under which the entry is remembered, before a test file appeared and since."""

    before_file: str
    since_file: str
    has_id: bool


def given_id(headers: Mapping[str, str]) -> str | None:
    return next((headers[name] for name in _ID_HEADERS if headers.get(name)), None)


def recognize(
    policy: str, headers: Mapping[str, str], transcript: Transcript, opening: InspectedFile | None
) -> Conversation:
    given = given_id(headers)
    # A client's side requests, such as asking for a title, carry the same id but no tools.
    start = short_digest(f"{policy} {transcript.has_tools} {given or opening_text(transcript)}")
    file = opening.digest if opening and not given else "file"
    return Conversation(start, f"{start}.{file}", given is not None)


def first_ask(activity: Activity) -> Ask:
    return next((event for event in activity.events if isinstance(event, Ask)), Ask(0, (), False))


def opening_words(body: Json, transcript: Transcript, opening: Ask) -> str:
    if transcript.has_tools or not opening.location:
        return opening_text(transcript)
    # aider opens with made-up examples, and adds its rules to whichever request comes last.
    return text_at(body, opening.location).partition("\n")[0]


def lasting_names(
    body: Json, transcript: Transcript, activity: Activity, given: str | None, file: InspectedFile | None
) -> tuple[str, str | None]:
    """One name from a conversation's opening, and once the model has replied, one from that reply too."""
    ask = first_ask(activity)
    words = f"lessons {given} {transcript.has_tools} {opening_words(body, transcript, ask)}"
    # With tools, a file is read after the opening.
    opening = short_digest(f"{words} {file.digest if file and not transcript.has_tools else ''}")
    if transcript.replies <= ask.turn:
        return opening, None
    reply = list(takewhile(lambda message: message.replies <= ask.turn, transcript.messages))[-1:]
    return opening, short_digest(f"{words} {[(message.text, message.calls) for message in reply]}")


class ProviderState(NamedTuple):
    """State in a history that only its provider can read: signed thinking, encrypted or stored reasoning."""

    kind: str
    earlier_history: Json
    """The request as it was before any such state."""

    def readers(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        return [entry for entry in entries if accepts(entry, self.kind)] or entries


def can_move(body: Json, api: Api) -> bool:
    """Reasoning can be dropped, but not a history that a provider keeps or has compacted into a cipher."""
    items = objects(DIALECTS[api].history(body)) if api == "responses" else ()
    return not DIALECTS[api].is_stored(body) and not any(item.get("type") == "compaction" for item in items)


def find_provider_state(body: Json, api: Api) -> ProviderState | None:
    items = objects(DIALECTS[api].history(body))
    sealed = [(place, kind) for place, item in enumerate(items) if (kind := sealed_by(item))]
    key = DIALECTS[api].history_key
    if DIALECTS[api].is_stored(body):
        return ProviderState("openai", {key: []})
    if not sealed:
        return None
    # After a fallback a history holds two kinds, and the latest is the one that the next turn builds on.
    return ProviderState(sealed[-1][1], {**body, key: items[: sealed[0][0]]})

"""Walk a chat or Responses request as a sequence of texts, and put edited texts back."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from router.upstream.request import Api

Role = Literal["system", "user", "assistant", "tool"]
Body = dict[str, Any]
Location = tuple[str | int, ...]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_MAX_ACKNOWLEDGEMENT = 200


class Passage(NamedTuple):
    """One string of a message: its whole content, or one of its text parts."""

    location: Location
    text: str


class Message(NamedTuple):
    role: Role
    passages: list[Passage]
    call: Mapping[str, Any] | None
    """For a tool's result, the call that it answers."""
    replies: int
    """How many of the model's messages and calls stand before this message."""


class Transcript(NamedTuple):
    messages: list[Message]
    replies: int
    has_tools: bool


def read_transcript(body: Body, api: Api) -> Transcript:
    """Whatever has an unexpected shape is passed over: the upstream decides what is valid."""
    key = "messages" if api == "chat" else "input"
    messages = []
    if api == "responses":
        for field, role in (("instructions", _ROLES["system"]), ("input", _role(None))):
            if isinstance(body.get(field), str):
                messages.append(Message(role, [Passage((field,), body[field])], None, 0))
    calls: dict[str, Mapping[str, Any]] = {}
    replies = 0
    has_tools = bool(body.get("tools") or body.get("functions"))
    for index, item in _objects(body.get(key)):
        kind = str(item.get("type") or "")
        is_output = kind.endswith("_output")
        field = "output" if is_output else "content"
        role = "tool" if is_output else _role(item.get("role"))
        made = _calls(item, kind)
        calls.update(made)
        passages = [] if kind == "reasoning" else _passages(item.get(field), (key, index, field))
        if passages:
            answered = item.get("tool_call_id") or item.get("call_id") or item.get("name")
            messages.append(
                Message(role, passages, calls.get(str(answered)) if role == "tool" else None, replies)
            )
        if made or kind == "reasoning" or (role == "assistant" and not _only_acknowledges(passages)):
            replies += 1
        has_tools = has_tools or role == "tool" or kind == "additional_tools"
    return Transcript(messages, replies, has_tools)


def _role(name: object) -> Role:
    return _ROLES.get(name, "user") if isinstance(name, str) else "user"


def _objects(items: object) -> Iterator[tuple[int, dict[str, Any]]]:
    if isinstance(items, list):
        yield from ((index, item) for index, item in enumerate(items) if isinstance(item, dict))


def _passages(content: object, location: Location) -> list[Passage]:
    if isinstance(content, str):
        return [Passage(location, content)]
    return [
        Passage((*location, index, "text"), part["text"])
        for index, part in _objects(content)
        if isinstance(part.get("text"), str)
    ]


def _calls(item: dict[str, Any], kind: str) -> dict[str, Mapping[str, Any]]:
    if kind.endswith("_call"):
        return {str(item.get("call_id")): item}
    if isinstance(legacy := item.get("function_call"), dict):
        return {str(legacy.get("name")): legacy}
    calls: dict[str, Mapping[str, Any]] = {}
    for _, call in _objects(item.get("tool_calls")):
        details = call.get("function") or call.get("custom")
        calls[str(call.get("id"))] = details if isinstance(details, dict) else {}
    return calls


def _only_acknowledges(passages: list[Passage]) -> bool:
    """Clients that paste files into the history answer them in the model's name with a canned "Ok"."""
    text = passages[0].text if len(passages) == 1 else ""
    return len(text) < _MAX_ACKNOWLEDGEMENT and text.lower().startswith(("ok", "got it", "understood"))


def with_texts(body: Body, texts: Mapping[Location, str]) -> Body:
    """Return a body with these texts in place. Only the containers on the way to them are copied."""
    edited = dict(body)
    copies: dict[Location, Any] = {(): edited}
    for location, text in texts.items():
        for depth in range(1, len(location)):
            if location[:depth] not in copies:
                parent, step = copies[location[: depth - 1]], location[depth - 1]
                copies[location[:depth]] = parent[step] = parent[step].copy()
        copies[location[:-1]][location[-1]] = text
    return edited

"""A request's history as a session's records, and the way back from a record's text to the request.

Whatever has an unexpected shape is passed over: the provider decides what is valid.
"""

from collections.abc import Callable, Container, Iterator, Mapping
from itertools import count
from typing import Any

from agent_session.records import Call, ClientText, Passage, Record, Reply, ToolResult, ToolsOffered, UserText
from router.dialects.encoding import Json, objects, without

SYSTEM = -1
"""The place of the instructions that a dialect keeps outside its history."""


def tool_names(tools: object) -> tuple[str, ...]:
    names = []
    for tool in objects(tools):
        details = tool.get("function") or tool.get("custom")
        names.append(str((details if isinstance(details, dict) else tool).get("name") or tool.get("type")))
        if "tools" in tool:
            names += [str(member.get("name")) for member in objects(tool["tools"])]
    return tuple(names)


def read_item(index: int, item: Json) -> list[Record]:
    """One item of any dialect's history. Their shapes differ, so no item can be taken for another's."""
    kind, role = str(item.get("type") or "message"), item.get("role")
    if kind.endswith("_output"):
        return [ToolResult(str(item.get("call_id")), _passages(item.get("output"), index, count()))]
    if kind.endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action") or item.get("operation")
        return [Reply(calls=(_call(item.get("call_id"), item.get("name") or kind, arguments),))]
    if kind == "reasoning":
        return [Reply()]
    if kind == "additional_tools":
        return [ToolsOffered(tool_names(item.get("tools")))]
    if role in ("tool", "function"):
        call_id = str(item.get("tool_call_id") or item.get("name"))
        return [ToolResult(call_id, _passages(item.get("content"), index, count()))]
    return _read_message(index, item)


def _read_message(index: int, message: Json) -> list[Record]:
    content, role, numbers = message.get("content"), message.get("role"), count()
    records: list[Record] = []
    calls = _chat_calls(message) if role == "assistant" else []
    texts = _passages(content, index, numbers)
    for block in objects(content):
        if block.get("type") == "tool_use":
            calls.append(_call(block.get("id"), block.get("name"), block.get("input")))
        elif block.get("type") == "tool_result":
            failed = bool(block.get("is_error")) or block.get("status") == "failed"
            shown = _passages(block.get("content"), index, numbers)
            records.append(ToolResult(str(block.get("tool_use_id")), shown, failed))
    if role == "assistant":
        records.append(Reply(texts, tuple(calls)))
    elif texts:
        records.append(ClientText(texts) if role in ("system", "developer") else UserText(texts))
    return records


def _chat_calls(message: Json) -> list[Call]:
    if isinstance(legacy := message.get("function_call"), dict):
        return [_call(legacy.get("name"), legacy.get("name"), legacy.get("arguments"))]
    return [
        _call(call.get("id"), details.get("name"), details.get("arguments") or details.get("input"))
        for call in objects(message.get("tool_calls"))
        for details in objects([call.get("function") or call.get("custom")])
    ]


def _call(call_id: object, name: object, arguments: object) -> Call:
    return Call(str(name), arguments if isinstance(arguments, str | dict) else "", str(call_id))


def _passages(content: object, index: int, numbers: Iterator[int]) -> tuple[Passage, ...]:
    if isinstance(content, str):
        return (Passage((index, next(numbers)), content),)
    if not content:
        return ()
    texts = [text for part in objects(content) if isinstance(text := part.get("text"), str)]
    return tuple([Passage((index, next(numbers)), text) for text in texts])


def with_texts(item: Json, edits: Mapping[int, Callable[[str], str]]) -> Json:
    """A copy of an item in which each numbered text is edited. It counts them as `read_item` does."""
    numbers = count()

    def edited(text: str) -> str:
        edit = edits.get(next(numbers))
        return edit(text) if edit else text

    def texts_of(content: Any) -> Any:
        if not isinstance(content, list):
            return edited(content) if isinstance(content, str) else content
        return [{**part, "text": edited(part["text"])} if _is_text(part) else part for part in content]

    key = "output" if str(item.get("type")).endswith("_output") else "content"
    content = texts_of(item.get(key))
    if isinstance(content, list):
        content = [
            {**part, "content": texts_of(part["content"])} if _is_result(part) and "content" in part else part
            for part in content
        ]
    return {**item, key: content}


def with_only_calls(item: Json, kept: Container[str]) -> Json | None:
    """An item without the model's words and reasoning, and without its other calls and their results."""
    kind, role, content = str(item.get("type")), item.get("role"), item.get("content")
    if kind.endswith(("_call", "_output")):
        # With its own id, a call is refused unless the reasoning that led to it comes too.
        return without(item, "id") if item.get("call_id") in kept else None
    if role in ("tool", "function"):
        return item if (item.get("tool_call_id") or item.get("name")) in kept else None
    if role == "assistant":
        if calls := [call for call in objects(item.get("tool_calls")) if call.get("id") in kept]:
            return {"role": role, "content": None, "tool_calls": calls}
        if isinstance(legacy := item.get("function_call"), dict) and legacy.get("name") in kept:
            return {"role": role, "content": None, "function_call": legacy}
        uses = [block for block in objects(content) if block.get("type") == "tool_use"]
        uses = [block for block in uses if block.get("id") in kept]
        return {"role": role, "content": uses} if uses else None
    if isinstance(content, list) and any(map(_is_result, content)):
        blocks = [block for block in content if not _is_result(block) or block.get("tool_use_id") in kept]
        return {**item, "content": blocks} if blocks else None
    return None if kind == "reasoning" else item


def _is_text(part: object) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str)


def _is_result(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") == "tool_result"

"""A chat request as a Responses request."""

import re

from router.dialects.chat.markers import marked_effort
from router.dialects.encoding import Json, as_parts, objects, present, text_of, without
from router.dialects.errors import RequestError

_CANNOT = ("functions", "audio", "web_search_options")
# Translated below, or unknown to the Responses API. Any other field goes on as it is.
_CHAT_FIELDS = (
    *("messages", "tools", "tool_choice", "max_tokens", "max_completion_tokens", "reasoning_effort"),
    *("response_format", "verbosity", "stream_options", "n", "stop", "seed", "logit_bias", "logprobs"),
    *("frequency_penalty", "presence_penalty", "modalities", "prediction"),
)


_WRITES_PHASES = re.compile(r"gpt-(5\.[3-9]|[6-9])")


def from_chat(chat: Json, model: str) -> Json:
    for name in _CANNOT:
        if chat.get(name):
            raise RequestError(f"this model is called through the Responses API, which has no {name}", name)
    custom_calls: set[str] = set()
    items = [item for message in chat["messages"] for item in _items(message, custom_calls)]
    if _WRITES_PHASES.search(model):
        _add_phases(items)
    form = chat.get("response_format")
    text = present({"format": form and _flat(form), "verbosity": chat.get("verbosity")})
    body = {
        **without(chat, *_CHAT_FIELDS),
        "input": items,
        # Chat stores nothing unless it is asked to, and Responses everything unless it is told not to.
        "store": bool(chat.get("store")),
        "include": ["reasoning.encrypted_content"],
        "tools": [_tool(tool) for tool in chat.get("tools") or ()] or None,
        "tool_choice": _choice(chat.get("tool_choice")),
        "max_output_tokens": chat.get("max_completion_tokens") or chat.get("max_tokens"),
        "reasoning": {"effort": chat["reasoning_effort"]} if chat.get("reasoning_effort") else None,
        "text": text or None,
    }
    return present(body)


def _add_phases(items: list[Json]) -> None:
    """The other dialects have no place for a message's phase, but what follows the message tells it."""
    goes_on = False
    for item in reversed(items):
        kind = item.get("type", "")
        if item.get("role") == "assistant":
            item["phase"] = "commentary" if goes_on else "final_answer"
        if kind != "reasoning":
            goes_on = "phase" in item or kind.endswith("_call")


def effort_marker(effort: str) -> Json:
    return {"type": "configuration_update", "reasoning": {"effort": effort}}


def _flat(holder: Json) -> Json:
    """Chat nests the fields of a tool, a format or a choice under the name of its type."""
    return {**without(holder, holder["type"], "cache_control"), **holder.get(holder["type"], {})}


def _tool(tool: Json) -> Json:
    flat = _flat(tool)
    if tool["type"] == "function":
        # Left out, `strict` means false in chat and true in Responses.
        return {"parameters": None, **flat, "strict": bool(flat.get("strict"))}
    return {**flat, "format": _flat(flat["format"])} if flat.get("format") else flat


def _choice(choice: str | Json | None) -> str | Json | None:
    if not isinstance(choice, dict):
        return choice
    flat = _flat(choice)
    return {**flat, "tools": [_flat(tool) for tool in flat["tools"]]} if "tools" in flat else flat


def _items(message: Json, custom_calls: set[str]) -> list[Json]:
    role, content = message["role"], message.get("content")
    if role == "system" and (effort := marked_effort(message)):
        return [effort_marker(effort)]
    if role == "tool":
        call_id = message["tool_call_id"]
        kind = "custom_tool_call_output" if call_id in custom_calls else "function_call_output"
        return [{"type": kind, "call_id": call_id, "output": text_of(content)}]
    if role != "assistant":
        return [{"role": role, "content": [_part(part) for part in as_parts(content)] or ""}]
    items = [without(item, "index") for item in objects(message.get("reasoning_items"))]
    if text := text_of(content) or message.get("refusal"):
        items.append({"role": role, "content": text})
    for call in message.get("tool_calls") or ():
        custom = call.get("type") == "custom"
        custom_calls.update([call["id"]] if custom else ())
        kind, fields = ("custom_tool_call", call["custom"]) if custom else ("function_call", call["function"])
        field = "input" if custom else "arguments"
        items.append({"type": kind, "call_id": call["id"], "name": fields["name"], field: fields[field]})
    return items


def _part(part: Json) -> Json:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    if part["type"] == "image_url":
        image = part["image_url"]
        return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail") or "auto"}
    if part["type"] == "file":
        return {**part["file"], "type": "input_file"}
    raise RequestError(f"the Responses API has no content of type {part['type']!r}", "messages")

"""A chat request as a Messages request."""

import re
from itertools import takewhile

from router.dialects.cache_marks import MOST_MARKS, cache_mark, has_marks, with_marks
from router.dialects.calls import arguments_object
from router.dialects.chat.history import THINKING_TYPES
from router.dialects.chat.markers import marked_effort
from router.dialects.chat.unpacking import is_signed
from router.dialects.encoding import Json, as_parts, field_of, objects, present, text_of
from router.dialects.errors import RequestError, expect
from router.dialects.messages.thinking import add_marker, with_effort

_SYSTEM_ROLES = ("system", "developer")
_CHOICES = {"auto": "auto", "required": "any", "none": "none"}
_DATA_ADDRESS = re.compile(r"data:([\w/+.-]+)(?:;[\w=-]+)*;base64,")
# Anthropic has no mode for JSON without a schema.
_ONLY_JSON = "Answer with one JSON object and nothing else, not even a code fence."
# Anthropic requires a limit. This one is lowered to what the model can write.
_NO_LIMIT = 128_000


def from_chat(chat: Json) -> Json:
    for name in ("functions", "audio", "web_search_options"):
        if chat.get(name):
            raise RequestError(f"Anthropic's API has no {name}", name)
    limit = chat.get("max_completion_tokens") or chat.get("max_tokens") or _NO_LIMIT
    expect(isinstance(limit, int), "max_tokens", "a whole number")
    form, stop = chat.get("response_format") or {}, chat.get("stop") or []
    messages = _messages(chat["messages"], _ONLY_JSON if form.get("type") == "json_object" else "")
    tools = _tool_parameters(chat, messages)
    if not has_marks(chat):
        messages = with_marks(messages)
    else:
        _keep_last_marks([*tools.get("tools", ()), *(block for one in messages for block in one["content"])])
    body = {
        **{name: chat.get(name) for name in ("stream", "top_p", "top_k", "thinking", "cache_control")},
        # OpenAI's scale of temperatures ends at 2, and Anthropic's at 1.
        "temperature": chat.get("temperature") and min(chat["temperature"], 1),
        "system": messages[0]["content"] or None,
        "messages": messages[1:],
        "max_tokens": limit,
        "stop_sequences": [text for text in ([stop] if isinstance(stop, str) else stop) if text.strip()]
        or None,
        **tools,
    }
    if form.get("type") == "json_schema":
        body["output_config"] = {"format": {"type": "json_schema", "schema": form["json_schema"]["schema"]}}
    return with_effort(present(body), chat.get("reasoning_effort"))


def _messages(chat: list[Json], last_instruction: str) -> list[Json]:
    """The system prompt, and then turns that alternate. A later instruction stays in its place."""
    leading = list(takewhile(lambda one: one["role"] in _SYSTEM_ROLES and not marked_effort(one), chat))
    system = [block for message in leading for block in _blocks(message)]
    messages: list[Json] = [{"role": "system", "content": [*system, *as_parts(last_instruction)]}]
    effort = None
    for message in chat[len(leading) :]:
        role = "assistant" if message["role"] == "assistant" else "user"
        effort = marked_effort(message) or effort
        if (blocks := _blocks(message)) and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            if effort and role == "assistant":
                add_marker(messages, effort)
                effort = None
            messages.append({"role": role, "content": blocks})
    if effort:
        add_marker(messages, effort)
    if len(messages) == 1:  # Anthropic wants a message, so the instructions become one
        return [{"role": "system", "content": []}, {**messages[0], "role": "user"}]
    return messages


def _blocks(message: Json) -> list[Json]:
    content = message.get("content")
    # Anthropic refuses a text that is blank.
    if isinstance(content, str):
        blocks = as_parts(content) if content.strip() else []
    else:
        blocks = [{**_block(part), **cache_mark(part)} for part in content or ()]
        blocks = list(filter(_says_something, blocks))
    if message["role"] == "assistant":
        blocks = _in_order(blocks, message)
    elif message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
        for block in blocks:
            if "cache_control" in block:
                result["cache_control"] = block.pop("cache_control")
        blocks = [{**result, "content": blocks} if blocks else result]
    if "cache_control" in message and blocks and blocks[-1]["type"] not in THINKING_TYPES:
        blocks[-1] |= cache_mark(message)
    return blocks


def _says_something(block: Json) -> bool:
    return block["type"] != "text" or bool(block["text"].strip())


def _in_order(prose: list[Json], message: Json) -> list[Json]:
    """Thinking comes first, unless a block says how much of the text and how many calls it came after."""
    calls = [_tool_use(call) for call in message.get("tool_calls") or ()]
    if "thinking_blocks" not in message:
        return prose + calls
    signed = [block for block in objects(message["thinking_blocks"]) if is_signed(block)]
    if not any("after" in block for block in signed):
        return [*map(_thinking, signed), *prose, *calls]
    blocks: list[Json] = []
    text, written, made = text_of(message.get("content")), 0, 0
    for block in signed:
        after = block.get("after") or {"characters": written, "calls": made}
        blocks += [
            *as_parts(text[written : after["characters"]]),
            *calls[made : after["calls"]],
            _thinking(block),
        ]
        written, made = after["characters"], after["calls"]
    return list(filter(_says_something, [*blocks, *as_parts(text[written:]), *calls[made:]]))


def _thinking(block: Json) -> Json:
    fields = ("type", "thinking", "signature") if block["type"] == "thinking" else ("type", "data")
    return {field: block.get(field) or "" for field in fields}


def _tool_use(call: Json) -> Json:
    function = call["function"]
    arguments = arguments_object(function.get("arguments"))
    return {
        "type": "tool_use",
        "id": call["id"],
        "name": function["name"],
        "input": arguments,
        **cache_mark(call),
    }


def _block(part: Json) -> Json:
    kind = part["type"]
    if kind in ("text", "refusal"):
        return {"type": "text", "text": part[kind]}
    if kind in THINKING_TYPES:
        return _thinking(part)
    if kind == "image_url":
        return {"type": "image", "source": _source(field_of(part[kind], "url") or part[kind])}
    if kind == "file" and part["file"].get("file_data"):
        return {"type": "document", "source": _source(part["file"]["file_data"])}
    if kind in ("image", "document"):  # already in Anthropic's shape
        return part
    raise RequestError(f"Anthropic's API takes no content part like this {kind!r}", "messages")


def _source(address: str) -> Json:
    if inline := _DATA_ADDRESS.match(address):
        return {"type": "base64", "media_type": inline[1], "data": address[inline.end() :]}
    if not address.startswith("https://"):
        raise RequestError(
            "Anthropic takes a file as a base64 data: URL, or by an https:// address", "messages"
        )
    return {"type": "url", "url": address}


def _tool_parameters(chat: Json, messages: list[Json]) -> Json:
    tools, choice = [_tool(tool) for tool in chat.get("tools") or ()], chat.get("tool_choice")
    if allowed := field_of(choice, "allowed_tools"):
        names = {tool["function"]["name"] for tool in allowed["tools"]}
        tools, choice = [tool for tool in tools if tool["name"] in names], allowed["mode"]
    if not tools:
        # A request for a summary offers no tools, but calls in its history need their definitions.
        called = {
            block["name"] for one in messages for block in one["content"] if block["type"] == "tool_use"
        }
        tools, choice = (
            [{"name": name, "input_schema": {"type": "object"}} for name in sorted(called)],
            "none",
        )
    if not tools:
        return {}
    if isinstance(choice, dict):
        chosen: Json = {"type": "tool", "name": choice["function"]["name"]}
    else:
        chosen = {"type": _CHOICES[choice]} if choice else {}
    if chat.get("parallel_tool_calls") is False and choice != "none":
        chosen = {"type": "auto", **chosen, "disable_parallel_tool_use": True}
    return {"tools": tools, "tool_choice": chosen or None}


def _tool(tool: Json) -> Json:
    if tool["type"] != "function":
        raise RequestError("Anthropic is offered only functions, no custom tool or MCP server", "tools")
    function = tool["function"]
    schema = {"type": "object", **(function.get("parameters") or {})}
    notes = {name: function[name] for name in ("description", "strict") if function.get(name)}
    return {"name": function["name"], **notes, "input_schema": schema, **cache_mark(tool)}


def _keep_last_marks(own_blocks: list[Json]) -> None:
    for block in [block for block in own_blocks if "cache_control" in block][:-MOST_MARKS]:
        del block["cache_control"]

"""A Responses request as a chat request."""

from router.dialects.cache_marks import cache_mark
from router.dialects.calls import function_name
from router.dialects.chat.gathering import Content, Gatherer, plain
from router.dialects.encoding import Json, present, text_of, without
from router.dialects.errors import RequestError
from router.dialects.responses.tools import TOOL_LIST_ITEMS, Toolbox, custom_arguments
from router.dialects.target import Target

_NEEDS_STORED_STATE = ("previous_response_id", "conversation", "prompt", "background")
# Translated below, or meaningless without the Responses API. Any other field goes on as it is.
_RESPONSES_FIELDS = (
    *_NEEDS_STORED_STATE,
    *("input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "max_output_tokens", "text"),
    *("reasoning", "include", "store", "truncation", "max_tool_calls", "stream_options", "metadata"),
    *("client_metadata", "context_management"),
)
_HOSTED_CALLS = (
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"),
    *("tool_search_call", "mcp_call", "mcp_list_tools", "clock_call", "clock_call_output"),
)
_CLOCK_NOTES = ("reasoning_deadline", "current_time_reminder")


def to_chat(body: Json, items: list[Json], target: Target) -> Json:
    for name in _NEEDS_STORED_STATE:
        if body.get(name):
            problem = f"{name} needs a provider that stores responses; send the whole conversation in input"
            raise RequestError(problem, param=name)
    history, toolbox = Gatherer(target), Toolbox(body)
    if body.get("instructions"):
        history.add_message("system", _content(body["instructions"]), {})
    for item in items:
        if item.get("type") == "configuration_update" and item.keys() <= {"type", "id", "reasoning"}:
            history.add_effort(item["reasoning"]["effort"])
        else:
            _gather(history, item, toolbox)
    chat = {
        **without(body, *_RESPONSES_FIELDS),
        "messages": history.finish(),
        "max_tokens": body.get("max_output_tokens"),
        "reasoning_effort": (body.get("reasoning") or {}).get("effort"),
        "response_format": _response_format((body.get("text") or {}).get("format") or {}),
        **_tool_parameters(body, toolbox.chat_tools),
    }
    return present(chat)


def _response_format(form: Json) -> Json | None:
    if form.get("type") == "json_schema":
        return {"type": "json_schema", "json_schema": without(form, "type")}
    return form if form.get("type") == "json_object" else None


def _tool_parameters(body: Json, tools: list[Json]) -> Json:
    choice = body.get("tool_choice")
    if isinstance(choice, dict) and choice["type"] == "allowed_tools":
        allowed = {_name_of(tool) for tool in choice["tools"] if "name" in tool}
        tools, choice = [tool for tool in tools if tool["function"]["name"] in allowed], choice["mode"]
    elif isinstance(choice, dict) and "name" in choice:
        choice = {"type": "function", "function": {"name": _name_of(choice)}}
    elif isinstance(choice, dict) or (choice == "required" and not tools):
        raise RequestError("only a provider with the Responses API can run the forced tool", "tool_choice")
    if not tools:
        return {}
    return {"tools": tools, "tool_choice": choice, "parallel_tool_calls": body.get("parallel_tool_calls")}


def _name_of(item: Json) -> str:
    return function_name(item["name"], item.get("namespace"))


def _gather(history: Gatherer, item: Json, toolbox: Toolbox) -> None:
    kind = item.get("type") or "message"
    if kind == "message":
        history.add_message(item["role"], _content(item["content"]), cache_mark(item))
    elif kind == "reasoning" and item.get("encrypted_content"):
        history.add_envelope(item["encrypted_content"])
    elif kind == "reasoning":
        history.add_reasoning(text_of(item.get("content")) or text_of(item.get("summary")))
    elif kind in ("function_call", "custom_tool_call"):
        name, text = _name_of(item), item["input" if kind == "custom_tool_call" else "arguments"]
        # Cursor sends a custom tool's text back as a function's arguments.
        custom = kind == "custom_tool_call" or toolbox.find(name).custom
        history.add_call(item["call_id"], name, custom_arguments(text) if custom else text or "{}")
    elif kind in ("function_call_output", "custom_tool_call_output"):
        history.add_result(item.get("call_id") or "", _content(item["output"]), cache_mark(item))
    elif kind not in (*TOOL_LIST_ITEMS, *_HOSTED_CALLS, *_CLOCK_NOTES):
        raise RequestError(f"an input item of type {kind!r} needs a provider with the Responses API", "input")


def _content(content: Content) -> Content:
    if isinstance(content, str):
        return content
    return plain([{**_part(part), **cache_mark(part)} for part in content])


def _part(part: Json) -> Json:
    kind = part["type"]
    if kind in ("input_text", "output_text", "text", "refusal"):
        return {"type": "text", "text": part["refusal" if kind == "refusal" else "text"]}
    if kind == "input_image" and part.get("image_url"):
        detail = {"detail": part["detail"]} if part.get("detail") in ("low", "high") else {}
        return {"type": "image_url", "image_url": {"url": part["image_url"], **detail}}
    if kind == "input_file" and part.get("file_data"):
        return {"type": "file", "file": {key: part[key] for key in ("file_data", "filename") if key in part}}
    raise RequestError(f"this content part of type {kind!r} needs a provider with the Responses API", "input")

"""Check the few fields that the proxy itself reads. All others are the model provider's to judge."""

from typing import Any

from proxy.errors import HttpError
from router.upstream.request import Api


def check_completion_request(body: dict[str, Any], api: Api) -> None:
    _expect(isinstance(body.get("model"), str), "model", "a string, such as 'auto'")
    _expect(isinstance(body.get("stream"), bool | None), "stream", "true or false")
    _expect(isinstance(body.get("stream_options"), dict | None), "stream_options", "an object")
    _expect(body.get("tools") is None or _objects(body["tools"]), "tools", "an array of objects")
    if api == "chat":
        _check_messages(body.get("messages"))
    else:
        _check_input(body)


def _check_messages(messages: Any) -> None:
    _expect(_objects(messages) and len(messages) > 0, "messages", "an array of at least one object")
    for index, message in enumerate(messages):
        if not isinstance(message.get("role"), str):
            raise _invalid(f"messages[{index}].role", "a string")
        if not _is_content(message.get("content")):
            raise _invalid(f"messages[{index}].content", "a string or an array of objects")
        if message.get("tool_calls") is not None and not _objects(message["tool_calls"]):
            raise _invalid(f"messages[{index}].tool_calls", "an array of objects")


def _check_input(body: dict[str, Any]) -> None:
    items = body.get("input")
    # A stored prompt or an earlier response can stand in for the input.
    present = items is not None or "prompt" in body or "previous_response_id" in body
    _expect(present and _is_content(items), "input", "a string or an array of objects")
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if not _is_content(item.get("content")):
            raise _invalid(f"input[{index}].content", "a string or an array of objects")


def read_feedback(body: dict[str, Any]) -> tuple[str, bool]:
    _expect(isinstance(body.get("decision"), str), "decision", "the id from the x-specroute-decision header")
    _expect(isinstance(body.get("passed"), bool), "passed", "true or false")
    return body["decision"].strip().lower(), body["passed"]


def _is_content(content: Any) -> bool:
    return content is None or isinstance(content, str) or _objects(content)


def _objects(items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, dict) for item in items)


def _expect(holds: bool, param: str, shape: str) -> None:
    if not holds:
        raise _invalid(param, shape)


def _invalid(param: str, shape: str) -> HttpError:
    return HttpError(400, "invalid_request", f"`{param}` must be {shape}.", param=param)

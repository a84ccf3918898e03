"""What a dialect finds wrong. Its caller knows the client or the provider to tell."""

from typing import Any

from router.dialects.encoding import Json

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
NO_ANSWER = "upstream_no_answer"
_is_object = dict.__instancecheck__


class RequestError(Exception):
    """A request has the wrong shape, or cannot be put into another dialect."""

    def __init__(self, problem: str, param: str | None = None) -> None:
        super().__init__(problem)
        self.param = param


class ReplyError(Exception):
    """A reply is not what its protocol promises."""


def error_body(status: int, message: str, code: str | None, **fields: object) -> Json:
    """An error in OpenAI's shape. `fields` are added to it, or replace its `type` and `param`."""
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": code, **fields}}


def no_answer(why: str = "the model's reply is empty") -> Json:
    """The failure of a reply that the provider calls finished, though nothing in it can be used."""
    return {"error": {"code": NO_ANSWER, "message": why}}


def unfinished() -> Json:
    message = "the stream ended before the answer was finished"
    return {"error": {"code": "upstream_broken_reply", "message": message}}


def expect(holds: bool, param: str, shape: str) -> None:
    if not holds:
        raise RequestError(f"`{param}` must be {shape}.", param)


def is_objects(items: object) -> bool:
    return isinstance(items, list) and all(map(_is_object, items))


def expect_messages(messages: Any) -> None:
    expect(bool(messages) and is_objects(messages), "messages", "an array of at least one object")
    if _are_well_formed(messages):
        return
    for index, message in enumerate(messages):
        role, content, calls = message.get("role"), message.get("content"), message.get("tool_calls")
        expect(isinstance(role, str), f"messages[{index}].role", "a string")
        expect_content(content, f"messages[{index}].content")
        expect(calls is None or is_objects(calls), f"messages[{index}].tool_calls", "an array of objects")


def _are_well_formed(messages: list[Json]) -> bool:
    """The same checks without a call for each message, since every turn brings the whole history."""
    parts: list[object] = []
    for message in messages:
        if type(message.get("role")) is not str:
            return False
        content, calls = message.get("content"), message.get("tool_calls")
        if type(content) is list:
            parts += content
        elif content is not None and type(content) is not str:
            return False
        if type(calls) is list:
            parts += calls
        elif calls is not None:
            return False
    return is_objects(parts)


def expect_content(content: object, param: str) -> None:
    expect(is_content(content), param, "a string or an array of objects")


def is_content(content: object) -> bool:
    return isinstance(content, str) or content is None or is_objects(content)

"""The parameters and roles that a model rejects, and a request adapted to them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from router.dialects.encoding import Json, dumps, objects, without
from router.dialects.messages.history import as_user_message
from router.dialects.messages.thinking import with_possible_thinking, with_shown_thinking
from router.settings.efforts import nearest_effort
from router.settings.pool import Entry
from router.upstream.endpoints import model_id
from router.upstream.request import Request

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "logprobs", "top_logprobs")

EFFORT = "output_config.effort"

_OPENAI_REASONING_MODEL = re.compile(r"o\d(-|$)|gpt-[5-9](?!.*-(chat|search))")
_ROOM_TO_THINK = 8192
_NO_SYSTEM_ROLE = ("o1-mini", "o1-preview")
# A provider may refuse one of these only beside a certain value of another.
_INTERDEPENDENT = (
    *SAMPLING,
    *("top_k", "thinking.type", EFFORT, "reasoning.effort", "reasoning_effort", "tool_choice", "stream"),
)


@dataclass(frozen=True)
class Quirks:
    dropped: frozenset[str] = frozenset()
    """Parameters to leave out; `reasoning.summary` names a nested one."""
    dropped_values: frozenset[tuple[str, bytes]] = frozenset()
    """Parameters to leave out only when they have this JSON value."""
    dropped_beside: frozenset[tuple[str, bytes]] = frozenset()
    """Parameters to leave out only in the same `circumstances`."""
    dropped_from_messages: frozenset[str] = frozenset()
    roles: Mapping[str, str] = field(default_factory=dict)
    token_limit_name: str | None = None
    most_output_tokens: int | None = None
    needs_token_limit: bool = False
    """Without one, litellm sends a limit of its own that is too high."""
    needs_reasoning_content: bool = False
    refused_thinking: frozenset[str] = frozenset()
    """Types of Claude's `thinking`."""
    shows_thinking: bool = False


def known_quirks(entry: Entry) -> Quirks:
    """What the catalog and the model's name tell before any call."""
    record = entry.info.record if entry.info else {}
    name = model_id(entry)
    dropped: set[str] = set()
    roles, token_limit_name = {}, None
    if entry.provider != "openai":
        roles["developer"], token_limit_name = "system", "max_tokens"
    elif _OPENAI_REASONING_MODEL.match(name):
        token_limit_name = "max_completion_tokens"
        if (entry.reasoning_effort or record.get("default_reasoning_effort")) != "none":
            dropped.update(SAMPLING)
    elif record and not record.get("supports_reasoning") and entry.reasoning_effort is None:
        dropped.update(("reasoning_effort", "reasoning"))
    if record.get("supports_sampling_params") is False:
        dropped.update(("temperature", "top_p", "top_k"))
    if name.startswith(_NO_SYSTEM_ROLE):
        roles = {"system": "user", "developer": "user"}
    return Quirks(
        needs_reasoning_content=entry.provider == "deepseek" and bool(record.get("supports_reasoning")),
        dropped=frozenset(dropped),
        roles=roles,
        token_limit_name=token_limit_name,
        most_output_tokens=record.get("max_output_tokens"),
    )


def claude_quirks(entry: Entry, translated: bool) -> Quirks:
    """A request in Anthropic's own dialect stays as it is, until the provider has refused it."""
    record = entry.info.record if entry.info else {}
    limit = record.get("max_output_tokens")
    if not (translated and record):
        off = frozenset({"disabled"} if record.get("supports_between_tools_thinking") else ())
        return Quirks(most_output_tokens=limit, refused_thinking=off)
    adaptive = record.get("supports_adaptive_thinking")
    possible = {
        "adaptive": adaptive,
        "enabled": record.get("supports_legacy_thinking") or not adaptive,
        "disabled": not record.get("thinking_always_on"),
        "between_tools": record.get("supports_between_tools_thinking"),
    }
    dropped = known_quirks(entry).dropped | (set() if record.get("supports_output_config") else {EFFORT})
    refused = frozenset(kind for kind in possible if not possible[kind])
    unasked = bool(record.get("thinking_always_on") or record.get("thinking_on_by_default"))
    return Quirks(dropped, most_output_tokens=limit, refused_thinking=refused, shows_thinking=unasked)


def adapt(request: Request, entry: Entry, quirks: Quirks) -> Request:
    """The request as this entry takes it. It has been prepared, so it has one effort at most."""
    asked = request.dialect.effort(request.body)
    body = request.dialect.for_provider(request.body, _effort(request, entry, asked))
    if asked == "none" != request.dialect.effort(body):
        # The client's limit was meant for the answer alone, and thinking would use it up.
        body |= {name: body[name] + _ROOM_TO_THINK for name in TOKEN_LIMITS if body.get(name)}
    _adapt_token_limit(body, quirks)
    if entry.provider == "anthropic":
        body = with_shown_thinking(body) if quirks.shows_thinking else body
        body = with_possible_thinking(body, quirks.refused_thinking)
        if value_at(body, "thinking.type") == "between_tools" and (quirks.shows_thinking or request.efforts):
            # It stands for the effort `none` here, and would still run at the model's default.
            body["output_config"] = {**body.get("output_config", {}), "effort": "low"}
    elif entry.provider == "deepseek":
        body = _for_deepseek(body, request.dialect.demands(body).forced_tool)
    for path in quirks.dropped:
        if path in body or "." in path:
            _drop(body, path)
    for path, value in quirks.dropped_values:
        if dumps(value_at(body, path)) == value:
            _drop(body, path)
    while path := next((one for one, seen in quirks.dropped_beside if seen == circumstances(body, one)), ""):
        _drop(body, path)
    if quirks.roles and entry.provider == "anthropic":
        turns = (as_user_message(one) if one["role"] == "system" else one for one in body["messages"])
        body["messages"] = list(filter(None, turns))
    elif quirks.roles or quirks.dropped_from_messages or quirks.needs_reasoning_content:
        roles = {*quirks.roles, "assistant"} if quirks.needs_reasoning_content else quirks.roles
        body[request.dialect.history_key] = [
            _adapt_message(one, quirks) if quirks.dropped_from_messages or one.get("role") in roles else one
            for one in request.dialect.history(body)
        ]
    return request.with_body(body)


def circumstances(body: Json, path: str) -> bytes:
    """A parameter's value, with those of the others that it may depend on."""
    return dumps([bool(body.get("tools")), *(value_at(body, one) for one in (path, *_INTERDEPENDENT))])


def _effort(request: Request, entry: Entry, asked: str | None) -> str | None:
    """The effort to set, or None to leave the client's as it is."""
    if request.efforts:
        return request.efforts[0][1]
    possible = nearest_effort(entry, asked) if isinstance(asked, str) else asked
    return None if possible == asked else possible


def _for_deepseek(body: Json, forced_tool: bool) -> Json:
    """Its thinking has a switch of its own, and does not go with a forced call. It takes no schema."""
    if value_at(body, "response_format.type") == "json_schema":
        schema = dumps(body["response_format"]["json_schema"].get("schema", {})).decode()
        rule = {
            "role": "system",
            "content": f"Answer with one JSON object that matches this schema: {schema}",
        }
        body = {**body, "response_format": {"type": "json_object"}, "messages": [rule, *body["messages"]]}
    if forced_tool or body.get("reasoning_effort") == "none":
        return {**without(body, "reasoning_effort"), "thinking": {"type": "disabled"}}
    return body


def value_at(body: Json, path: str) -> Any:
    name, _, inner = path.partition(".")
    value = body.get(name)
    if not inner:
        return value
    return value.get(inner) if isinstance(value, dict) else None


def _drop(body: Json, path: str) -> None:
    name, _, inner = path.partition(".")
    if not inner:
        body.pop(name, None)
    elif isinstance(body.get(name), dict):
        body[name] = without(body[name], inner)
        if not body[name]:
            del body[name]


def _adapt_token_limit(body: Json, quirks: Quirks) -> None:
    if quirks.needs_token_limit and not any(map(body.get, TOKEN_LIMITS)):
        body["max_tokens"] = quirks.most_output_tokens
    for name in TOKEN_LIMITS:
        limit = body.get(name)
        if not isinstance(limit, int):
            continue
        del body[name]
        new_name = name if name == "max_output_tokens" else quirks.token_limit_name or name
        body.setdefault(new_name, min(limit, quirks.most_output_tokens or limit))


def _adapt_message(message: Json, quirks: Quirks) -> Json:
    if message.get("role") in quirks.roles:
        message = {**message, "role": quirks.roles[message["role"]]}
    if fields := quirks.dropped_from_messages:
        message = without(message, *fields)
        if parts := objects(message.get("content")):
            message["content"] = [without(part, *fields) for part in parts]
    if quirks.needs_reasoning_content and message.get("role") == "assistant":
        message = {**message, "reasoning_content": message.get("reasoning_content") or " "}
    return message

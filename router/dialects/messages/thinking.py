"""Claude's ways to think, and when it must not."""

from collections.abc import Collection

from router.dialects.chat.history import THINKING_TYPES
from router.dialects.chat.markers import NEW_INPUT
from router.dialects.encoding import Json, as_parts, field_of, objects, without

# For models that take a budget of tokens in place of an effort.
_BUDGETS = {"low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}
_SMALLEST_BUDGET = 1024
_SAMPLING = ("temperature", "top_p", "top_k")
_OFF = ("disabled", "between_tools")
_SHOWN = {"type": "adaptive", "display": "summarized"}

MARKER_BETA = "mid-conversation-output-config-2026-07-01"


def effort_of(body: Json) -> str | None:
    """The reasoning effort that a request amounts to."""
    if field_of(body.get("thinking"), "type") in _OFF:
        return "none"
    effort, budget = (
        field_of(body.get("output_config"), "effort"),
        field_of(body.get("thinking"), "budget_tokens"),
    )
    if not effort and isinstance(budget, int) and budget:
        effort = next((level for level in ("low", "medium") if budget <= _BUDGETS[level]), "high")
    return effort or None


def marked_effort(message: Json) -> str | None:
    effort: str | None = field_of(message.get("output_config"), "effort")
    return effort


def add_marker(messages: list[Json], effort: str) -> None:
    """Put the marker straight after the user's turn, which is where it applies to the next reply."""
    end = len(messages)
    while end > 1 and messages[end - 1]["role"] == "system":
        end -= 1
    if end and messages[end - 1]["role"] == "user":
        blocks = as_parts(messages[end - 1]["content"])
        if all(block["type"] == "tool_result" for block in blocks):
            messages[end - 1] = {**messages[end - 1], "content": [*blocks, *as_parts(NEW_INPUT)]}
    messages.insert(end, {"role": "system", "content": [], "output_config": {"effort": effort}})


def with_shown_thinking(body: Json) -> Json:
    """A model that thinks unasked puts its words between tool calls into thinking, which is hidden."""
    return body if "thinking" in body else {**body, "thinking": _SHOWN}


def with_effort(body: Json, effort: str | None) -> Json:
    """A copy that thinks with an effort in OpenAI's words."""
    if not effort:
        return dict(body)
    if effort == "none":
        return _with_thinking_off(body, "disabled")
    config = {**(body.get("output_config") or {}), "effort": "low" if effort == "minimal" else effort}
    adaptive = field_of(body.get("thinking"), "type") == "adaptive"
    thinking = body["thinking"] if adaptive else _SHOWN
    return {**without(body, *_SAMPLING), "thinking": thinking, "output_config": config}


def with_possible_thinking(body: Json, refused: Collection[str]) -> Json:
    """Thinking of a type that the model has not `refused`, and that this turn allows."""
    kind = field_of(body.get("thinking"), "type")
    if kind in _OFF:
        if possible := [off for off in (kind, *_OFF) if off not in refused]:
            return _with_thinking_off(body, possible[0])
        return _without_thinking(body) if "adaptive" in refused else with_effort(body, "low")
    if kind in refused:
        if kind == "adaptive" and "enabled" not in refused:
            budget = min(_BUDGETS.get(effort_of(body) or "", _BUDGETS["high"]), body["max_tokens"] // 2)
            body, kind = {**body, "thinking": {"type": "enabled", "budget_tokens": budget}}, "enabled"
            if budget < _SMALLEST_BUDGET or _constrains_the_answer(body):
                return _without_thinking(body)
        elif kind == "enabled" and "adaptive" not in refused:
            return with_effort(body, effort_of(body))
        else:
            return _without_thinking(body)
    return (
        _without_thinking(body) if kind == "enabled" and _began_without_thinking(body["messages"]) else body
    )


def _with_thinking_off(body: Json, kind: str) -> Json:
    """Claude refuses its two highest efforts without thinking."""
    if field_of(body.get("output_config"), "effort") in ("xhigh", "max"):
        body = {**body, "output_config": {**body["output_config"], "effort": "high"}}
    if field_of(body.get("thinking"), "type") == kind:
        return body
    return {**_without_thinking(body), "thinking": {"type": kind}}


def _constrains_the_answer(body: Json) -> bool:
    """Thinking on a budget goes with neither a forced call nor a prefill, and these matter more."""
    forced = field_of(body.get("tool_choice"), "type") in ("any", "tool")
    return forced or body["messages"][-1]["role"] == "assistant"


def _began_without_thinking(messages: list[Json]) -> bool:
    """A turn, with all its tool calls, thinks on a budget from its start or not at all."""
    opening = None
    for message in reversed(messages):
        kinds = [block.get("type") for block in objects(message.get("content"))]
        if message["role"] == "assistant":
            opening = kinds[0] if kinds else "text"
        elif message["role"] == "user" and "tool_result" not in kinds:
            break
    return opening not in (None, *THINKING_TYPES)


def _without_thinking(body: Json) -> Json:
    edits = objects(field_of(body.get("context_management"), "edits"))
    # Anthropic refuses to clear thinking that is off.
    kept = [edit for edit in edits if not edit["type"].startswith("clear_thinking")]
    body = without(body, "thinking", "context_management")
    return {**body, "context_management": {"edits": kept}} if kept else body

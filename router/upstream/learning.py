"""Reads a provider's refusal for a quirk that the catalog did not know."""

import re
from dataclasses import replace

from router.dialects.encoding import dumps, objects
from router.settings.pool import Entry
from router.upstream.errors import UpstreamError
from router.upstream.quirks import EFFORT, SAMPLING, TOKEN_LIMITS, Quirks, circumstances, value_at
from router.upstream.request import Request

_REJECTS = re.compile(
    r"unsupported|not support|unrecognized|unknown (param|field|variant|name|arg)|not permitted|not allowed"
    r"|extra_forbidden|unexpected|deprecated|may only be|cannot both",
    re.IGNORECASE,
)
_ONLY_THIS_VALUE = re.compile(r"unsupported.value|may only be|cannot both|variant", re.IGNORECASE)
_ONLY_BESIDE = re.compile(
    r"\b(when|while|unless|together|both|combin\w+|without|in \w+ mode)\b|\bwith (?!(this|the) model|model)",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(r"too large|at most|valid range|maximum|less than", re.IGNORECASE)
_ANTHROPIC_CAP = re.compile(r"max_tokens: \d+ > (\d{1,9})")
_WANTS_REASONING = re.compile(
    r"missing .?reasoning_content|reasoning_content.*( passed back|is missing|is required)", re.IGNORECASE
)
_THINKING_TYPE = re.compile(
    r"(adaptive)(?: thinking is not supported|' found using 'type')|thinking\.type\.(\w+)\W+is not supported"
)
_WANTS_BETWEEN_TOOLS = re.compile(r"turn thinking off.{0,120}between_tools.{0,80}disabled", re.DOTALL)
_MARKER = re.compile(
    r"configuration_update|messages\.\d+\.output_config|mid-conversation-output-config"
    r"|per.(turn|message) effort|effort (update|change)"
)
_CLAUDE_EFFORT = re.compile(r"not support (the )?effort")
_BAD_SIGNATURE = re.compile(
    r"invalid .?signature|bound to a different conversation|expected .?thinking"
    r"|thinking.{0,80}cannot be modified"
    r"|invalid .?data.? in .?redacted|encrypted.content.{0,200}(verified|decrypted)|invalid_encrypted_content"
    r"|(invalid|corrupted) thought.signature|thought.signature is not valid|item with id .rs_",
    re.IGNORECASE,
)
_DEMAND = re.compile(
    r"tool.choice|response_format|output_config\.format|output_format|json.schema|prefill", re.I
)
_BEYOND_THE_MODEL = re.compile(r"unavailable|format\.schema|invalid schema for response_format", re.I)
_SYSTEM_ROLE = re.compile(r"""['"`]system['"`]|system (role|message)""", re.IGNORECASE)
# Leaving one of these out would answer another question than the one asked.
_ESSENTIAL = frozenset(
    {
        *("model", "messages", "input", "instructions", "prompt", "stream", "n", "response_format", "text"),
        *("text.format", "tools", "tool_choice", "functions", "function_call", "modalities", "audio"),
        *("previous_response_id", "conversation", "store", "system", "output_config", "output_config.format"),
        *("output_format", "stop_sequences"),
    }
)
_MESSAGE_EXTRAS = ("reasoning_content", "reasoning_details", "cache_control", "provider_specific_fields")
_SMALLEST_PLAUSIBLE_CAP = 256


def learn(quirks: Quirks, entry: Entry, sent: Request, error: UpstreamError) -> Quirks:
    """The quirks that would have avoided this refusal; the same ones if none would."""
    if error.status not in (400, 422) or asks_for_responses(error):
        return quirks
    if _WANTS_REASONING.search(error.detail):
        return replace(quirks, needs_reasoning_content=True)
    if "max_output_tokens" not in sent.body and (cap := _ANTHROPIC_CAP.search(error.detail)):
        return replace(quirks, most_output_tokens=int(cap[1]), needs_token_limit=True)
    if _WANTS_BETWEEN_TOOLS.search(error.detail):
        return replace(quirks, refused_thinking=quirks.refused_thinking - {"between_tools"} | {"disabled"})
    if kind := _THINKING_TYPE.search(error.detail):
        return replace(quirks, refused_thinking=quirks.refused_thinking | {kind[1] or kind[2]})
    if _CLAUDE_EFFORT.search(error.detail) and not entry.reasoning_effort:
        return _learn_about_value(quirks, sent, EFFORT, error.detail)
    path = _blamed_parameter(entry, sent, error)
    complaint = f"{error.code} {error.detail}"
    if path in TOKEN_LIMITS:
        return _learn_token_limit(quirks, path, sent.body[path], complaint)
    if not _REJECTS.search(complaint):
        return quirks
    if path is None:
        return _learn_about_messages(quirks, sent, complaint)
    value = value_at(sent.body, path)
    names_value = isinstance(value, str) and re.search(rf"\b{re.escape(value)}\b", complaint)
    if names_value or _ONLY_THIS_VALUE.search(complaint) or _ONLY_BESIDE.search(complaint):
        return _learn_about_value(quirks, sent, path, complaint)
    return replace(quirks, dropped=quirks.dropped | {path})


def _learn_about_value(quirks: Quirks, sent: Request, path: str, complaint: str) -> Quirks:
    value = value_at(sent.body, path)
    if value is None:
        return quirks
    if _ONLY_BESIDE.search(complaint):
        seen = circumstances(sent.body, path)
        return replace(quirks, dropped_beside=quirks.dropped_beside | {(path, seen)})
    return replace(quirks, dropped_values=quirks.dropped_values | {(path, dumps(value))})


def rejects_markers(error: UpstreamError) -> bool:
    """The effort cannot change in the middle of this conversation."""
    return error.status in (400, 422) and bool(_MARKER.search(error.detail))


def holds_for_the_model(error: UpstreamError) -> bool:
    """Whether a refusal is of something that the model lacks, whatever else the request holds."""
    return bool(_REJECTS.search(error.detail)) and not _ONLY_BESIDE.search(error.detail)


def asks_for_responses(error: UpstreamError) -> bool:
    """OpenAI's newer models take tools and reasoning together only in the Responses API."""
    return not error.retryable and "v1/responses" in error.detail


def rejects_reasoning(error: UpstreamError) -> bool:
    """A signature is refused: another account made it, or the history before it has changed."""
    return error.status in (400, 404) and bool(_BAD_SIGNATURE.search(f"{error.code} {error.detail}"))


def rejects_a_demand(error: UpstreamError) -> bool:
    """The model cannot be forced to call a tool, keep to the schema or go on from a prefill. Another may."""
    cannot = _REJECTS.search(error.detail) or _BEYOND_THE_MODEL.search(error.detail)
    return error.status in (400, 422) and bool(cannot and _DEMAND.search(error.detail))


def _blamed_parameter(entry: Entry, sent: Request, error: UpstreamError) -> str | None:
    # The entry's own effort is never dropped: the user must hear that the configuration is wrong.
    kept = _ESSENTIAL | (
        {"reasoning_effort", "reasoning", "reasoning.effort", EFFORT} if entry.reasoning_effort else set()
    )
    for path in [error.param] if error.param else _names_in(error.detail):
        if path not in kept and value_at(sent.body, path) is not None:
            return path
    return None


def _names_in(message: str) -> list[str]:
    """The words that look like parameters: quoted, after a colon, with an underscore, or well known."""
    words = re.finditer(r"""(['"`]|: )?([a-z_]+(?:\.[a-z_]+)?)""", message)
    return [word[2] for word in words if word[1] or "_" in word[2] or word[2] in SAMPLING]


def _learn_token_limit(quirks: Quirks, name: str, limit: object, complaint: str) -> Quirks:
    if _REJECTS.search(complaint) and name != "max_output_tokens":
        return replace(
            quirks, token_limit_name="max_completion_tokens" if name == "max_tokens" else "max_tokens"
        )
    if not isinstance(limit, int) or not _TOO_LARGE.search(complaint):
        return quirks
    if "context" in complaint:
        # The room that is left depends on the prompt, and the server knows it best.
        return replace(quirks, dropped_values=quirks.dropped_values | {(name, dumps(limit))})
    numbers = map(int, re.findall(r"\b\d{1,9}\b", complaint))
    cap = max((number for number in numbers if _SMALLEST_PLAUSIBLE_CAP <= number < limit), default=None)
    return quirks if cap is None else replace(quirks, most_output_tokens=cap)


def _learn_about_messages(quirks: Quirks, sent: Request, complaint: str) -> Quirks:
    roles = [message.get("role") for message in objects(sent.history)]
    if "developer" in roles and "developer" in complaint:
        return replace(quirks, roles={**quirks.roles, "developer": "system"})
    if "system" in roles and _SYSTEM_ROLE.search(complaint):
        return replace(quirks, roles={"system": "user", "developer": "user"})
    extras = {name for name in _MESSAGE_EXTRAS if name in complaint}
    return replace(quirks, dropped_from_messages=quirks.dropped_from_messages | extras)

"""Repairs a chat history that another provider wrote."""

from itertools import chain

from router.dialects.calls import GEMINI_SIGNATURE, NO_RESULT, STRAY_RESULT, CallIds, IdRule
from router.dialects.chat.unpacking import is_signed
from router.dialects.encoding import Json, as_parts, objects, without
from router.dialects.target import Target

THINKING_TYPES = ("thinking", "redacted_thinking")

# The field of a message that holds each signer's reasoning.
_SIGNED_FIELDS = {
    "claude": "thinking_blocks",
    "gemini": "thought_signatures",
    "openrouter": "reasoning_details",
    "openai": "reasoning_items",
}
_PLAIN_MESSAGE = {
    "role",
    "content",
    "name",
    "tool_calls",
    "tool_call_id",
    "reasoning_content",
    "cache_control",
}
_PLAIN_CALL = {"id", "type", "function"}
_INSTEAD_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio")
# Google's word for a call that Gemini did not make.
_UNSIGNED = "skip_thought_signature_validator"


def signer_of(message: Json) -> str | None:
    """Whose signature an assistant's message carries, in chat or in Anthropic's dialect."""
    content, calls = message.get("content"), message.get("tool_calls")
    if isinstance(content, list) and any(part.get("type") in THINKING_TYPES for part in objects(content)):
        return "claude"
    if calls and any(map(_is_signed_call, objects(calls))):
        return "gemini"
    if _PLAIN_MESSAGE.issuperset(message):
        return None
    return next((signer for signer, name in _SIGNED_FIELDS.items() if _holds_signature(message, name)), None)


def own_reasoning(messages: list[Json], target: Target) -> list[Json]:
    if _are_plain(messages):
        return messages
    foreign = [name for signer, name in _SIGNED_FIELDS.items() if signer not in target.signers]
    if not target.signers & {"claude", "gemini"}:
        foreign.append("provider_specific_fields")  # litellm keeps a copy of the signatures here
    return [_own_message(one, foreign, target) for one in messages]


def _are_plain(messages: list[Json]) -> bool:
    """A quick look, since every turn brings the whole history and most are signed by nobody."""
    for message in messages:
        if calls := message.get("tool_calls"):
            for call in calls:
                if not _PLAIN_CALL.issuperset(call) or GEMINI_SIGNATURE in (call.get("id") or ""):
                    return False
            if type(message.get("content")) is list:
                return False
        elif message["role"] == "assistant" and (
            type(message.get("content")) is not str or calls is not None
        ):
            return False
    return _PLAIN_MESSAGE.issuperset(chain.from_iterable(messages))


def _own_message(message: Json, foreign: list[str], target: Target) -> Json:
    if "gemini" not in target.signers:
        message = _without_call_signatures(message)
    if message.get("role") != "assistant":
        return message
    if signed := [name for name in foreign if name in message and _holds_signature(message, name)]:
        message = without(message, *signed)
    if "thinking_blocks" in foreign and (parts := objects(message.get("content"))):
        kept = [part for part in parts if part.get("type") not in THINKING_TYPES]
        message = {**message, "content": kept or ""}
    if "openrouter" in target.signers and (details := objects(message.get("reasoning_details"))):
        own = [detail for detail in details if is_from_its_maker(detail, target)]
        message = {**message, "reasoning_details": own} if own else without(message, "reasoning_details")
    if message.get("thinking_blocks") and not target.keeps_order:  # litellm hands on every field of a block
        blocks = [without(block, "after", "index") for block in message["thinking_blocks"]]
        message = {**message, "thinking_blocks": blocks}
    # OpenAI refuses an empty list of calls, and a message that has only thought.
    if message.get("tool_calls") == []:
        message = without(message, "tool_calls")
    if message.get("content") is None and not any(map(message.get, _INSTEAD_OF_CONTENT)):
        message = {**message, "content": ""}
    return message


def is_from_its_maker(detail: Json, target: Target) -> bool:
    """OpenRouter names a format `anthropic-claude-v1`, and a model `anthropic/claude-…`."""
    maker = (detail.get("format") or "unknown").removeprefix("azure-").partition("-")[0]
    return maker in ("unknown", target.model.partition("/")[0].replace("-", "").lstrip("~"))


def _holds_signature(message: Json, name: str) -> bool:
    if name == "reasoning_details":  # other providers put plain text here
        return any(map(is_signed, objects(message.get(name))))
    return bool(message.get(name))


def _is_signed_call(call: Json) -> bool:
    return "extra_content" in call or GEMINI_SIGNATURE in str(call.get("id"))


def _without_call_signatures(message: Json) -> Json:
    if message.get("tool_calls"):
        calls = (without(call, "extra_content", "provider_specific_fields") for call in message["tool_calls"])
        return {**message, "tool_calls": [_with_plain_id(call, "id") for call in calls]}
    return _with_plain_id(message, "tool_call_id")


def _with_plain_id(holder: Json, key: str) -> Json:
    plain, signed, _ = str(holder.get(key)).partition(GEMINI_SIGNATURE)
    return {**holder, key: plain} if signed else holder


def vouched_for_gemini(message: Json, field: str) -> Json:
    """Gemini refuses a turn whose first call has no signature. `field` is where its server looks for one."""
    calls = message.get("tool_calls")
    if not calls or _is_signed_call(calls[0]) or _holds_signature(message, "reasoning_details"):
        return message
    if field == "reasoning_details":
        detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "data": _UNSIGNED}
        return {**message, field: [{**detail, "id": calls[0]["id"], "index": 0}]}
    return {
        **message,
        "tool_calls": [{**calls[0], field: {"google": {"thought_signature": _UNSIGNED}}}, *calls[1:]],
    }


def with_replies_to_results(messages: list[Json]) -> list[Json]:
    """Mistral refuses a user's message straight after a tool's result."""
    spaced: list[Json] = []
    for message in messages:
        if spaced and spaced[-1]["role"] == "tool" and message["role"] not in ("tool", "assistant"):
            spaced.append({"role": "assistant", "content": "Noted."})
        spaced.append(message)
    return spaced


def _are_paired(messages: list[Json], rule: IdRule) -> bool:
    """Whether each call's result follows straight after its message."""
    ids: list[str] = []
    answered = 0
    for message in messages:
        if message["role"] == "tool":
            if answered == len(ids) or message.get("tool_call_id") != ids[answered]:
                return False
            answered += 1
        elif answered < len(ids):
            return False
        elif calls := message.get("tool_calls"):
            for call in calls:
                ids.append(call.get("id"))
    return answered == len(ids) and rule.leaves_alone(ids)


def paired_calls(messages: list[Json], rule: IdRule) -> list[Json]:
    if _are_paired(messages, rule):
        return messages
    ids = CallIds(rule)
    paired: list[Json] = []
    held: list[Json] = []  # nothing may stand between a call and its results

    def end_turn() -> None:
        paired.extend({"role": "tool", "tool_call_id": new, "content": NO_RESULT} for new in ids.unanswered())
        paired.extend(held)
        held.clear()

    for message in messages:
        role = message.get("role")
        if role == "assistant":
            if held or ids.open:
                end_turn()
            if calls := message.get("tool_calls"):
                renamed = [{**call, "id": ids.call(call.get("id") or "")} for call in calls]
                message = {**message, "tool_calls": renamed}
            paired.append(message)
        elif role != "tool":
            held.append(message)
        elif new := ids.result(message.get("tool_call_id") or ""):
            paired.append({**message, "tool_call_id": new})
        else:
            held.append(
                {"role": "user", "content": [*as_parts(STRAY_RESULT), *as_parts(message.get("content"))]}
            )
    if held or (paired and paired[-1]["role"] == "tool"):
        end_turn()
    return paired

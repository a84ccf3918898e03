"""Repairs a Messages history that another provider wrote. A sound one comes out as it went in."""

from router.dialects.calls import NO_RESULT, STRAY_RESULT, CallIds, IdRule
from router.dialects.chat.history import THINKING_TYPES
from router.dialects.chat.unpacking import is_signed
from router.dialects.encoding import Json, as_parts
from router.dialects.envelope import ENVELOPE
from router.dialects.target import Target


def own_reasoning(messages: list[Json], target: Target) -> list[Json]:
    if _are_own(messages, "claude" in target.signers):
        return messages

    def is_own(block: Json) -> bool:
        if block.get("type") not in THINKING_TYPES:
            return True
        wrapped = str(block.get("signature")).startswith(ENVELOPE)
        # Other makers serve this API too, and sign nothing.
        return "claude" in target.signers and not wrapped and (is_signed(block) or not target.is_claude)

    kept = []
    for message in messages:
        content = message.get("content")
        if message["role"] != "assistant" or not isinstance(content, list):
            kept.append(message)
        elif blocks := _without_blanks(list(filter(is_own, content))):
            kept.append({**message, "content": blocks})
    return kept


def _are_own(messages: list[Json], reads_signatures: bool) -> bool:
    """A quick look, since every turn brings the whole history and most need no repair."""
    for message in messages:
        if message["role"] == "assistant" and type(blocks := message.get("content")) is list:
            for block in blocks:
                kind = block["type"]
                if kind == "text":
                    if not block["text"].strip():
                        return False
                elif kind in THINKING_TYPES:
                    signature = block.get("signature")
                    if not (reads_signatures and signature) or signature.startswith(ENVELOPE):
                        return False
            if not blocks:
                return False
    return True


def _without_blanks(blocks: list[Json]) -> list[Json]:
    """Claude refuses another model's blank text. A turn that it has signed must stay as it is."""
    if any(block["type"] in THINKING_TYPES for block in blocks):
        return blocks
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _are_paired(messages: list[Json], rule: IdRule) -> bool:
    """Whether the message after each call begins with its results."""
    ids: list[str] = []
    answered = 0
    for message in messages:
        waiting = len(ids)
        if type(blocks := message.get("content")) is list:
            for block in blocks:
                kind = block["type"]
                if kind == "tool_result":
                    if (
                        answered == waiting
                        or block["tool_use_id"] != ids[answered]
                        or message["role"] != "user"
                    ):
                        return False
                    answered += 1
                elif answered < waiting:
                    return False
                elif kind == "tool_use":
                    ids.append(block["id"])
        if answered < waiting:
            return False
    return rule.leaves_alone(ids)


def paired_calls(messages: list[Json], rule: IdRule) -> list[Json]:
    if _are_paired(messages, rule):
        return messages
    ids = CallIds(rule)
    paired: list[Json] = []
    running: dict[str, str] = {}
    between: list[Json] = []  # the messages since the model's last one
    for message in messages:
        if message["role"] != "assistant":
            between.append(message)
            continue
        paired += _with_results_first(between, ids, running)
        between = []
        if isinstance(content := message.get("content"), list):
            blocks = [
                {**one, "id": ids.call(one["id"])} if one["type"] == "tool_use" else one for one in content
            ]
            message = {**message, "content": blocks}
        paired.append(message)
    return paired + _with_results_first(between, ids, running)


def _with_results_first(messages: list[Json], ids: CallIds, running: dict[str, str]) -> list[Json]:
    results: list[Json] = []
    rest: list[Json] = []
    for message in messages:
        content = message.get("content")
        if not isinstance(content, list) or all(block["type"] != "tool_result" for block in content):
            rest.append(message)
            continue
        blocks: list[Json] = []
        for block in content:
            if block["type"] != "tool_result":
                blocks.append(block)
            elif new := ids.result(block["tool_use_id"]) or running.pop(block["tool_use_id"], None):
                results.append({**block, "tool_use_id": new})
                if block.get("status") == "running":  # more results may follow
                    running[block["tool_use_id"]] = new
            else:
                blocks += [*as_parts(STRAY_RESULT), *as_parts(block.get("content"))]
        if blocks or not rest:
            rest.append({**message, "content": blocks})
    for new in ids.unanswered() if messages else ():
        results.append({"type": "tool_result", "tool_use_id": new, "content": NO_RESULT, "is_error": True})
    if not results:
        return rest
    if rest[0]["role"] != "user":
        return [{"role": "user", "content": results}, *rest]
    return [{**rest[0], "content": [*results, *as_parts(rest[0]["content"])]}, *rest[1:]]


def as_user_message(message: Json) -> Json | None:
    """A system message for a model that takes them only at the start; None if it has nothing to say."""
    texts = [block for block in as_parts(message.get("content")) if block["type"] == "text"]
    return {"role": "user", "content": texts} if texts else None

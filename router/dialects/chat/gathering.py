"""Gathers another dialect's items into chat messages: a turn of the model, then its tool results."""

from router.dialects.chat.history import is_from_its_maker
from router.dialects.chat.markers import MARKER_FIELD, effort_marker
from router.dialects.encoding import Json, as_parts, objects
from router.dialects.envelope import unseal
from router.dialects.target import Target

Content = str | list[Json]

# The field of a chat message for each type of block in an envelope. All other types are OpenRouter's.
_FIELDS = {
    "thinking": "thinking_blocks",
    "redacted_thinking": "thinking_blocks",
    "reasoning": "reasoning_items",
}


class Gatherer:
    """For a target that keeps order, each piece of a turn is a message of its own."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._messages: list[Json] = []
        # Chat allows nothing between a call and its results, and only text in a result.
        self._after_results: list[Json] = []
        self._open_calls: set[str] = set()
        self._call_signatures: dict[str, Json] = {}

    def finish(self) -> list[Json]:
        messages = self._messages + self._after_results
        if self._target.keeps_order:
            return messages
        return [
            one for one in messages if one["role"] != "assistant" or one["content"] or "tool_calls" in one
        ]

    def add_message(self, role: str, content: Content, mark: Json) -> None:
        if role == "assistant":
            turn = self._assistant_turn()
            turn["content"] = _joined(turn["content"], content)
            return
        message = {"role": "user", "content": content, **mark}
        if role != "user" and not self._messages:
            self._messages.append({**message, "role": "system"})
        elif role != "user" and (system := self._last("system")) and MARKER_FIELD not in system:
            # Many chat templates allow one system message, and only at the start.
            system["content"] = _joined(system["content"], content)
        elif self._open_calls:
            self._after_results.append(message)
        else:
            self._messages.append(message)

    def add_effort(self, effort: str) -> None:
        held = self._open_calls or self._after_results
        (self._after_results if held else self._messages).append(effort_marker(effort))

    def add_reasoning(self, text: str) -> None:
        if text:
            turn = self._assistant_turn()
            turn["reasoning_content"] = turn.get("reasoning_content", "") + text

    def add_envelope(self, envelope: str) -> bool:
        """Whether it held anything for this target."""
        blocks = [
            one for one in unseal(self._target.issuer, envelope) if is_from_its_maker(one, self._target)
        ]
        for block in blocks:
            self.add_signed(block)
        return bool(blocks)

    def add_signed(self, block: Json) -> None:
        if block["type"] != "extra_content":
            self._assistant_turn().setdefault(_FIELDS.get(block["type"], "reasoning_details"), []).append(
                block
            )
        else:
            self._call_signatures[block["id"]] = {"extra_content": block["extra_content"]}

    def add_call(self, call_id: str, name: str, arguments: str) -> None:
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        call |= self._call_signatures.pop(call_id, {})
        self._assistant_turn().setdefault("tool_calls", []).append(call)
        self._open_calls.add(call_id)

    def add_result(self, call_id: str, content: Content, mark: Json) -> None:
        if attachments := [part for part in objects(content) if part["type"] != "text"]:
            self._after_results.append({"role": "user", "content": attachments})
            content = [part for part in objects(content) if part["type"] == "text"] or "(attached below)"
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": content, **mark})
        self._open_calls.discard(call_id)
        if not self._open_calls:
            self._release_held_messages()

    def _last(self, role: str) -> Json | None:
        return self._messages[-1] if self._messages and self._messages[-1]["role"] == role else None

    def _assistant_turn(self) -> Json:
        goes_on = self._last("assistant") and not self._after_results
        if not goes_on:
            self._release_held_messages()
        if not goes_on or self._target.keeps_order:
            self._messages.append({"role": "assistant", "content": None})
        return self._messages[-1]

    def _release_held_messages(self) -> None:
        self._messages += self._after_results
        self._after_results = []
        self._open_calls.clear()


def plain(parts: list[Json]) -> Content:
    """One string if the parts are only text, since text-only models take no list."""
    if all(part.keys() == {"type", "text"} for part in parts):
        return "\n".join(part["text"] for part in parts)
    return parts


def _joined(first: Content | None, second: Content) -> Content:
    if not first:
        return second
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return [*as_parts(first), *as_parts(second)]

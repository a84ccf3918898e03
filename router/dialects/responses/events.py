"""The events in which the Responses API streams its output items."""

import re

from router.dialects.encoding import Json, objects, text_of
from router.dialects.errors import no_answer
from router.dialects.sse import named_event
from router.dialects.usage import RESPONSES_WORDS, Usage
from router.dialects.watcher import Watcher, strings_in

# For each kind of item or part: the field that grows, and the name of the events that carry it.
_GROWING = {
    "function_call": ("arguments", "function_call_arguments"),
    "custom_tool_call": ("input", "custom_tool_call_input"),
    "output_text": ("text", "output_text"),
    "refusal": ("refusal", "refusal"),
    "summary_text": ("text", "reasoning_summary_text"),
}
# For each kind of item that has parts: their list, their index's name, and their events' name.
_PARTS = {
    "message": ("content", "content_index", "content_part"),
    "reasoning": ("summary", "summary_index", "reasoning_summary_part"),
}


class ResponsesWatcher(Watcher):
    markers = (b'"response"', b"error", b'"item"', b"[DONE]")
    output_text = strings_in("delta")
    answer_sign = re.compile(rb'"response\.(?:output_text|refusal)\.delta"')

    def _read(self, document: Json) -> bool:
        if document.get("type") == "error" or document.get("error"):
            return self._fail(document)
        response = document.get("response")
        if not isinstance(response, dict):
            self._read_items(objects([document.get("item")]))
            return True
        usage = Usage.from_json(response.get("usage"), *RESPONSES_WORDS, response.get("service_tier"))
        self.usage = usage or self.usage
        if document.get("type") == "response.failed":
            return self._fail(response)
        if document.get("type") in ("response.completed", "response.incomplete"):
            self._read_items(objects(response.get("output")))
            if not self.answered and document["type"] == "response.completed":
                return self._fail(no_answer())
            self.ended = True
        return True

    def _read_items(self, items: list[Json]) -> None:
        self._on_items(items)
        self.answered = self.answered or any(map(is_answer, items))


def is_answer(item: Json) -> bool:
    if item.get("type") != "message":
        return item.get("type") != "reasoning"
    parts = objects(item.get("content"))
    return bool(text_of(parts).strip()) or any(part.get("refusal") for part in parts)


class ResponseEvents:
    """Numbers and collects events until they are taken."""

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self._encoded: list[bytes] = []

    def take(self) -> bytes:
        encoded, self._encoded = self._encoded, []
        return b"".join(encoded)

    def begin(self, response: Json) -> None:
        self.progress(response)
        self.progress(response)

    def progress(self, response: Json) -> None:
        """Codex's idle timer ignores comments, so this is the keep-alive too. SDKs want `created` first."""
        empty: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        self._add("in_progress" if self.count else "created", response={**response, **empty})

    def end(self, response: Json) -> None:
        self._add("incomplete" if response.get("status") == "incomplete" else "completed", response=response)

    def whole_item(self, index: int, item: Json) -> None:
        self.open_item(index, item)
        for number, part in enumerate(_parts_of(item)):
            self.open_part(index, item, number)
            self.grow(index, item, _text_in(part), number)
            self.close_part(index, item, number)
        if item.get("type") in _GROWING:
            self.grow(index, item, _text_in(item))
        self.close_item(index, item)

    def open_item(self, index: int, item: Json) -> None:
        empty = {**_emptied(item), "status": "in_progress"}
        if item.get("type") in _PARTS:
            empty[_PARTS[item["type"]][0]] = []
        self._add("output_item.added", output_index=index, item=empty)

    def close_item(self, index: int, item: Json) -> None:
        self._finish_growing(item, _place(index, item))
        self._add("output_item.done", output_index=index, item=item)

    def open_part(self, index: int, item: Json, number: int) -> None:
        part = _emptied(_parts_of(item)[number])
        self._add(f"{_PARTS[item['type']][2]}.added", **_place(index, item, number), part=part)

    def close_part(self, index: int, item: Json, number: int) -> None:
        part, place = _parts_of(item)[number], _place(index, item, number)
        self._finish_growing(part, place)
        self._add(f"{_PARTS[item['type']][2]}.done", **place, part=part)

    def grow(self, index: int, item: Json, text: str, number: int | None = None) -> None:
        """Stream more of a call, or of the item's part with this number."""
        holder = item if number is None else _parts_of(item)[number]
        if text:
            self._add(f"{_GROWING[holder['type']][1]}.delta", **_place(index, item, number), delta=text)

    def _finish_growing(self, holder: Json, place: Json) -> None:
        if holder.get("type") in _GROWING:
            field, name = _GROWING[holder["type"]]
            self._add(f"{name}.done", **place, **{field: _text_in(holder)})

    def _add(self, name: str, **fields: object) -> None:
        if name.startswith("output_text."):
            fields["logprobs"] = []
        self._encoded.append(
            named_event({"type": f"response.{name}", "sequence_number": self.count, **fields})
        )
        self.count += 1


def _parts_of(item: Json) -> list[Json]:
    return objects(item.get(_PARTS[item["type"]][0])) if item.get("type") in _PARTS else []


def _text_in(holder: Json) -> str:
    return str(holder.get(_GROWING[holder["type"]][0]) or "") if holder.get("type") in _GROWING else ""


def _emptied(holder: Json) -> Json:
    return {**holder, _GROWING[holder["type"]][0]: ""} if holder.get("type") in _GROWING else holder


def _place(index: int, item: Json, number: int | None = None) -> Json:
    place = {"item_id": item.get("id"), "output_index": index}
    return place if number is None else {**place, _PARTS[item["type"]][1]: number}

"""Learns a stream's usage and how it ended, while parsing only the few events that can tell."""

import re
from collections.abc import Callable
from typing import ClassVar

from router.dialects.encoding import Json, load_object
from router.dialects.sse import data_of, split_events
from router.dialects.usage import Usage


def strings_in(*fields: str) -> re.Pattern[bytes]:
    """Finds the text of JSON fields with these names."""
    return re.compile(rb'"(?:%b)": ?"((?:[^"\\]++|\\.)++)' % "|".join(fields).encode())


NOT_BLANK = rb'": ?"(?: |\\n)*+[^"]'
"""Follows a field's name, and finds a string that holds more than white space."""


class Watcher:
    # A model's own text can contain one, which costs only a needless parse.
    markers: ClassVar[tuple[bytes, ...]]
    output_text: ClassVar[re.Pattern[bytes]]
    answer_sign: ClassVar[re.Pattern[bytes]]

    def __init__(self, request: Json, on_items: Callable[[list[Json]], None]) -> None:
        self.usage: Usage | None = None
        self.failure: Json | None = None
        """The event in which the provider reported an error."""
        self.ended = False
        self.answered = False
        """The model has written a text or made a call. Reasoning alone is no answer."""
        self.output_size = 0
        """The bytes of text, reasoning and arguments so far, in case no usage follows."""
        self._on_items = on_items
        self._request = request

    def feed(self, events: bytes) -> bytes:
        """Return the events that the client is to see."""
        for text in self.output_text.findall(events):
            self.output_size += len(text)
        if not self.answered and self.answer_sign.search(events):
            self.answered = True
        for marker in self.markers:
            if marker in events:
                return b"".join(event for event in split_events(events) if self._admits(event))
        return events

    def missing_end(self) -> bytes | None:
        """What completes a stream that closed without its last event, or None if it is broken."""
        return None

    def _admits(self, event: bytes) -> bool:
        if self.failure is not None:
            return False
        if not any(marker in event for marker in self.markers):
            return True
        data = data_of(event)
        if data == b"[DONE]":
            return self._read_done()
        document = load_object(data)
        # Some servers name the event, or even the field, "error", and leave the word out of the data.
        if event.startswith((b"event: error", b"event:error", b"error:")):
            return self._fail(document or load_object(event.removeprefix(b"error:")) or {})
        return document is None or self._read(document)

    def _fail(self, document: Json) -> bool:
        # The provider's own event is withheld because it may quote the key.
        self.failure, self.ended = document, True
        return False

    def _read_done(self) -> bool:
        return self.ended

    def _read(self, document: Json) -> bool:
        raise NotImplementedError

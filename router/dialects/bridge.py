"""Carries a reply from one dialect to another: one reads it as chat's deltas, the other builds from them."""

import re
import time
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass

from router.dialects.encoding import Json, load_object
from router.dialects.envelope import OWN_ID_MARK
from router.dialects.errors import ReplyError
from router.dialects.sse import KEEP_ALIVE, data_of, split_events
from router.dialects.target import Target
from router.dialects.usage import Usage

_PING = re.compile(rb'{"type": ?"(ping|keepalive)".*')
_LONGEST_SILENCE_SECONDS = 5


def new_id(prefix: str) -> str:
    return f"{prefix}{OWN_ID_MARK}{uuid.uuid4().hex[:24]}"


class DeltaReader(ABC):
    model = ""
    finish_reason = ""
    """In chat's words."""

    @abstractmethod
    def read(self, event: Json) -> Json | None:
        """The chat delta that this event amounts to, if any."""


class ReplyBuilder(ABC):
    """Builds `reply`, and the events that stream it."""

    reply: Json

    def __init__(self, request: Json, target: Target) -> None:
        self.request, self.target = request, target

    def ping(self) -> bytes:
        """What tells the client that the model is still at work."""
        return KEEP_ALIVE

    @abstractmethod
    def begin(self, model: str) -> None: ...

    @abstractmethod
    def add(self, delta: Json) -> None: ...

    @abstractmethod
    def finish(self, finish_reason: str, usage: Usage | None) -> None: ...

    @abstractmethod
    def take(self) -> bytes:
        """The events since the last call."""


@dataclass
class Bridge:
    reader: DeltaReader
    builder: ReplyBuilder
    begun: bool = False
    spoke_at: float = 0.0

    def translate(self, events: bytes, ended: bool, usage: Usage | None) -> bytes:
        """`ended` says that these are the last events of a finished answer."""
        pinged = False
        try:
            for data in map(data_of, split_events(events)):
                if not data or _PING.fullmatch(data):
                    pinged = True
                elif data != b"[DONE]":
                    self._read(load_object(data))
            if ended:
                self._begin()
                self.builder.finish(self.reader.finish_reason, usage)
        except (AttributeError, KeyError, TypeError):
            raise ReplyError("the reply lacks a field, or has one of the wrong type") from None
        events, now = self.builder.take(), time.monotonic()
        # A builder holds some things back, such as a custom tool's input, for as long as they grow.
        if not events and self.begun and (pinged or now - self.spoke_at > _LONGEST_SILENCE_SECONDS):
            events = self.builder.ping()
        if events:
            self.spoke_at = now
        return events

    def _read(self, event: Json | None) -> None:
        if event is None:
            raise ReplyError("the stream holds an event that is not JSON")
        if (delta := self.reader.read(event)) is not None:
            self._begin()
            self.builder.add(delta)

    def _begin(self) -> None:
        # Not before the model has said something: until then, another entry can take over.
        if not self.begun:
            self.begun = True
            self.builder.begin(self.reader.model or self.builder.target.model)

"""A request, with the name of its dialect."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from router.dialects.dialect import Dialect
from router.dialects.encoding import Json, without
from router.dialects.registry import DIALECTS, Api

CHARACTERS_PER_TOKEN = 4

Efforts = tuple[tuple[int, str], ...]


class Request(Struct, frozen=True):
    """`body` is shared with the caller, and never changed."""

    api: Api
    body: Json
    headers: Mapping[str, str] = {}
    """The client's, by lower-case name. A provider gets only those that the dialect passes on."""
    replies_in_chat: bool = False
    """A Responses body came to the chat endpoint."""
    efforts: Efforts = ()
    """The efforts at which the chosen model has worked on this conversation, oldest first.

    Each holds for the replies from its index of the history onward, and the first index is 0.
    """

    @property
    def streamed(self) -> bool:
        return bool(self.body.get("stream"))

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.api]

    @property
    def reply_api(self) -> Api:
        return "chat" if self.replies_in_chat else self.api

    @property
    def reply_dialect(self) -> Dialect:
        return DIALECTS[self.reply_api]

    @property
    def history(self) -> list[Any]:
        return self.dialect.history(self.body)

    def with_body(self, body: Json) -> Self:
        return replace(self, body=body)

    def with_efforts(self, efforts: Efforts) -> Self:
        return replace(self, efforts=efforts)

    def with_history(self, history: list[Any]) -> Self:
        return self.with_body({**self.body, self.dialect.history_key: history})

    def with_follow_up(self, answer: str, text: str) -> Self:
        """This request, then an answer's text and a new user turn. Any entry can take the result."""
        # Providers refuse an empty assistant turn.
        turn = {"role": "assistant", "content": answer or "(no answer)"}
        return self.with_history([*self.history, turn, {"role": "user", "content": text}])

    def unstreamed(self) -> Self:
        return self.with_body(without(self.body, "stream", "stream_options"))

    def estimated_tokens(self) -> int:
        return estimated_tokens(self.body)


def estimated_tokens(body: Json | str) -> int:
    return sum(_text_lengths(body)) // CHARACTERS_PER_TOKEN


def _text_lengths(body: Json | str) -> Iterator[int]:
    pending: list[Any] = [body]
    while pending:
        value = pending.pop()
        if isinstance(value, dict) and value.get("type") == "base64":
            continue
        if isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str) and not value.startswith("data:"):
            yield len(value)

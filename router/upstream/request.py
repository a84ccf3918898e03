"""A client's request, in either of OpenAI's APIs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from router.upstream.encoding import Json, without

if TYPE_CHECKING:
    from router.upstream.reply import Reply

Api = Literal["chat", "responses"]
CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Request:
    """`body` is shared with the caller, and never changed."""

    api: Api
    body: Json

    @property
    def streamed(self) -> bool:
        return bool(self.body.get("stream"))

    @property
    def wants_usage(self) -> bool:
        """Whether a chat stream is to end with a usage chunk."""
        options = self.body.get("stream_options")
        return isinstance(options, dict) and bool(options.get("include_usage"))

    @property
    def history_key(self) -> str:
        return "messages" if self.api == "chat" else "input"

    @property
    def history(self) -> list[Any]:
        history = self.body.get(self.history_key)
        if isinstance(history, str):
            return [{"role": "user", "content": history}]
        return history if isinstance(history, list) else []

    def with_history(self, history: list[Any]) -> Request:
        return Request(self.api, {**self.body, self.history_key: history})

    def with_follow_up(self, reply: Reply, text: str) -> Request:
        """This request, then the reply's text, then a new user turn.

        The reply's reasoning stays behind, so the result can go to any entry.
        """
        # Providers refuse an empty assistant turn.
        answer = {"role": "assistant", "content": reply.text or "(no answer)"}
        return self.with_history([*self.history, answer, {"role": "user", "content": text}])

    def unstreamed(self) -> Request:
        return Request(self.api, without(self.body, "stream", "stream_options"))

    def estimated_tokens(self) -> int:
        return sum(_text_lengths(self.body)) // CHARACTERS_PER_TOKEN


def _text_lengths(body: Json) -> Iterator[int]:
    pending: list[Any] = [body]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str) and not value.startswith("data:"):
            yield len(value)

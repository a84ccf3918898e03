"""What the rest of specroute needs to know of a wire protocol."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from router.dialects.bridge import DeltaReader, ReplyBuilder
from router.dialects.calls import IdRule
from router.dialects.encoding import Json
from router.dialects.errors import expect, is_objects
from router.dialects.sse import KEEP_ALIVE
from router.dialects.target import Target
from router.dialects.usage import RESPONSES_WORDS, Usage
from router.dialects.watcher import Watcher


class Output(NamedTuple):
    """What a model put into a reply."""

    text: str
    calls_tools: bool
    cut_short: bool
    """A token limit or a content filter ended it."""
    has_more: bool = False
    """It holds something that is neither text nor a call, such as a refusal, or says why it holds nothing."""

    @property
    def is_empty(self) -> bool:
        return not (self.calls_tools or self.cut_short or self.has_more or self.text.strip())


class Demands(NamedTuple):
    """What a request insists on, and not every model can do."""

    forced_tool: bool
    schema: bool
    prefill: bool
    """The answer must go on from the last message."""
    last_word: bool
    """The last message is the model's, be it a prefill or a finished turn."""
    prefix: bool = False
    """A prefill that is flagged as one, in the way of DeepSeek and Mistral."""


NO_DEMANDS = Demands(False, False, False, False)


class Dialect(ABC):
    """No method changes a body that it is given. Translation between two dialects goes through chat."""

    path: ClassVar[str]
    """The endpoint, below `/v1`."""
    history_key: ClassVar[str] = "messages"
    system_key: ClassVar[str] = ""
    token_words: ClassVar[tuple[str, str]] = RESPONSES_WORDS
    passed_headers: ClassVar[tuple[str, ...]] = ()
    """The client's headers that a provider of the same dialect gets."""
    watcher: ClassVar[type[Watcher]]
    reader: ClassVar[type[DeltaReader]]
    builder: ClassVar[type[ReplyBuilder]]

    def check(self, body: Json) -> None:
        """Check the few fields that specroute itself reads. All others are the provider's to judge."""
        expect(isinstance(body.get("model"), str), "model", "a string, such as 'auto'")
        expect(isinstance(body.get("stream"), bool | None), "stream", "true or false")
        expect(isinstance(body.get("stream_options"), dict | None), "stream_options", "an object")
        expect(body.get("tools") is None or is_objects(body["tools"]), "tools", "an array of objects")

    def history(self, body: Json) -> list[Any]:
        history = body.get(self.history_key)
        if isinstance(history, str):
            return [{"role": "user", "content": history}]
        return history if isinstance(history, list) else []

    def is_stored(self, body: Json) -> bool:
        """Whether the request continues a conversation that a provider keeps."""
        return False

    def read_usage(self, reply: Json) -> Usage | None:
        return Usage.from_json(reply.get("usage"), *self.token_words, reply.get("service_tier"))

    def failure(self, reply: Json) -> Json | None:
        """The error that a provider put into a reply with status 200."""
        return reply if reply.get("error") else None

    def write_usage(self, usage: Usage) -> Json:
        return usage.to_json(*self.token_words)

    def headers(self, key: str | None) -> dict[str, str]:
        """Those that a provider needs."""
        return {"authorization": f"Bearer {key}"} if key else {}

    def error_body(self, status: int, error: Json) -> Json:
        """An error that is given in OpenAI's shape."""
        return error

    def is_reply(self, item: Json) -> bool:
        """Whether the model wrote this item of the history."""
        return item.get("role") == "assistant"

    @abstractmethod
    def marked_efforts(self, history: list[Json]) -> dict[int, str]:
        """The efforts that the client's own markers set, by their index."""

    @abstractmethod
    def without_marker(self, item: Json) -> list[Json]:
        """What is left of a marker without its effort."""

    @abstractmethod
    def add_marker(self, history: list[Json], effort: str) -> None:
        """Extend a history that is being built, so that the next reply is written at this effort."""

    @abstractmethod
    def effort(self, body: Json) -> str | None:
        """The reasoning effort at the top of a request, in OpenAI's words."""

    @abstractmethod
    def demands(self, body: Json) -> Demands: ...

    @abstractmethod
    def to_chat(self, body: Json, target: Target) -> Json: ...

    @abstractmethod
    def from_chat(self, chat: Json, target: Target) -> Json: ...

    @abstractmethod
    def with_own_reasoning(self, body: Json, target: Target) -> Json:
        """Without the signed or encrypted reasoning that the target cannot verify."""

    @abstractmethod
    def with_paired_calls(self, body: Json, rule: IdRule) -> Json:
        """With a result after each call, a call before each result, and ids that keep to the rule."""

    @abstractmethod
    def for_provider(self, body: Json, effort: str | None) -> Json:
        """A copy that asks for usage, and for this reasoning effort if one is given."""

    @abstractmethod
    def output(self, reply: Json) -> Output | None:
        """None if `reply` is not a model's answer."""

    def keep_alive(self, request: Json, earlier: int) -> bytes:
        """What tells the client to wait on, after `earlier` ones and before any event of the reply."""
        return KEEP_ALIVE

    @abstractmethod
    def as_stream(self, reply: Json, request: Json, kept_alive: int = 0) -> bytes:
        """A finished reply as the event stream that answers `request`, after so many keep-alives."""

    @abstractmethod
    def error_event(self, status: int, error: Json, sent: bytes = b"") -> bytes:
        """What ends a stream in an error, given in OpenAI's shape. `sent` has its first and last events."""

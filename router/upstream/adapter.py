"""Calls one entry: picks the protocol that it speaks, and adapts the request until it is accepted."""

import logging
import re
from functools import partial

from msgspec.structs import replace

from router.dialects.bridge import Bridge
from router.dialects.chat.events import WITH_USAGE
from router.dialects.encoding import dumps, field_of, load_object, objects
from router.dialects.errors import ReplyError, RequestError, no_answer
from router.dialects.registry import Api
from router.dialects.target import Target
from router.settings.efforts import is_same_model, takes_effort_markers
from router.settings.pool import Entry
from router.upstream.endpoints import base_url, is_openrouter, serves_responses
from router.upstream.errors import BrokenReply, UntranslatableRequest, UpstreamError, reported_error
from router.upstream.learning import (
    asks_for_responses,
    holds_for_the_model,
    learn,
    rejects_a_demand,
    rejects_markers,
    rejects_reasoning,
)
from router.upstream.passthrough import PassThrough
from router.upstream.preparing import bridges, prepare
from router.upstream.quirks import Quirks, adapt, claude_quirks, known_quirks
from router.upstream.reasoning import Issuers
from router.upstream.reply import Reply
from router.upstream.request import Request
from router.upstream.stream import Stream
from router.upstream.translated import Translator
from router.upstream.transport import EventSource, WholeBody, finished_source

log = logging.getLogger(__name__)

_MOST_ADAPTATIONS = 6
_MOST_REMEMBERED_QUIRKS = 64
_NO_SUCH_ENDPOINT = (404, 405, 501)
_MISSHAPEN = (RequestError, KeyError, AttributeError, IndexError, TypeError)
# Local servers have a Responses endpoint that knows only plain functions.
_UNKNOWN_TOOL_KIND = re.compile(r"namespace|additional_tools|custom|tool.{0,12}type|type.{0,12}tool", re.I)


class Adapter:
    """Remembers what the entry has rejected, so that each lesson costs one call."""

    def __init__(self, entry: Entry, direct: PassThrough, translator: Translator, issuers: Issuers) -> None:
        self.entry = entry
        self._direct = direct
        self._translator = translator
        self._issuers = issuers
        self._quirks: dict[tuple[Api, bool], Quirks] = {}
        self._targets: dict[tuple[Api, str, str | None, bool], Target] = {}
        self.needs_litellm = base_url(entry) is None
        self._speaks_responses = serves_responses(entry)
        self._speaks_only_responses = entry.info is not None and entry.info.record.get("mode") == "responses"
        self._tools_need_responses = False
        self._takes_markers = takes_effort_markers(entry)
        self._refused_markers = False

    async def call(self, request: Request, chosen: Entry) -> Reply | Stream:
        """`chosen` is the entry that holds the conversation; it differs from this one in a fallback."""
        if request.efforts and not is_same_model(self.entry, chosen):
            request = request.with_efforts(())
        spoken = self._dialect_for(request)
        try:
            return await self._call_in(spoken, request, chosen)
        except UpstreamError as error:
            if spoken == "chat" and self.entry.provider == "openai" and asks_for_responses(error):
                reply = await self._call_in("responses", request, chosen)
                self._tools_need_responses = True
                return reply
            by_choice = spoken == "responses" and (
                request.api == spoken or not self._needs_responses(request)
            )
            if not (by_choice and self.entry.api_base and _lacks_responses(error)):
                raise
            try:
                reply = await self._call_in("chat", request, chosen)
            except UntranslatableRequest as untranslatable:
                raise untranslatable if error.status in _NO_SUCH_ENDPOINT else error from None
            self._speaks_responses = error.status not in _NO_SUCH_ENDPOINT
            return reply

    async def count_tokens(self, request: Request) -> int | None:
        """The provider's own count of a Messages request, if it has one."""
        if self._dialect_for(request) != request.api:
            return None
        target = self._issuers.target(self.entry, self.entry, True)
        try:
            sent = prepare(request, request.api, self.entry, target)
        except _MISSHAPEN as error:
            raise self._untranslatable(error) from None
        received = await self._direct.send(self.entry, sent.unstreamed(), "/count_tokens")
        count = field_of(isinstance(received, WholeBody) and load_object(received.content), "input_tokens")
        return count if isinstance(count, int) else None

    def _dialect_for(self, request: Request) -> Api:
        if self.entry.provider == "anthropic":
            return "messages"
        # OpenAI's chat has no marker, so a conversation whose effort may change starts in Responses.
        wanted = request.api == "responses" or (request.efforts and self._takes_markers)
        return (
            "responses" if self._speaks_responses and (wanted or self._needs_responses(request)) else "chat"
        )

    def _needs_responses(self, request: Request) -> bool:
        return self._speaks_only_responses or bool(self._tools_need_responses and request.body.get("tools"))

    def _may_mark(self, spoken: Api, request: Request) -> bool:
        if self._refused_markers or (spoken == "chat" and not is_openrouter(self.entry)):
            return False
        if spoken == request.api and not self.entry.reasoning_effort:
            return True  # the client's own markers are for the provider to judge
        # OpenAI refuses them in a history that it may shorten itself.
        shortens = request.body.get("context_management") or request.body.get("truncation") == "auto"
        return self._takes_markers and not (shortens and spoken == request.api == "responses")

    async def _call_in(self, spoken: Api, request: Request, chosen: Entry) -> Reply | Stream:
        target = self._target(spoken, chosen, self._may_mark(spoken, request))
        if stale_items := self._issuers.refused_before(self.entry, request):
            target = target._replace(stale_items=stale_items)
        try:
            received = await self._send_marked(spoken, request, target)
        except UpstreamError as error:
            unsigned = target.unsigned
            prepared = partial(prepare, request, spoken, self.entry)
            if not rejects_reasoning(error) or prepared(unsigned) == prepared(target):
                raise
            log.info("sending the history without its signed reasoning after a refusal: %r", str(error))
            received = await self._send_marked(spoken, request, unsigned)
            self._issuers.remember_refusal(self.entry, request)
        return self._finish(spoken, request, received, bridges(request, spoken, target))

    def _target(self, spoken: Api, chosen: Entry, marks_effort: bool) -> Target:
        key = spoken, chosen.model, chosen.api_base, marks_effort
        if key not in self._targets:
            target = self._issuers.target(self.entry, chosen, keeps_order=spoken != "chat")
            self._targets[key] = target._replace(marks_effort=marks_effort)
        return self._targets[key]

    async def _send_marked(self, spoken: Api, request: Request, target: Target) -> WholeBody | EventSource:
        try:
            return await self._send(spoken, request, target)
        except UpstreamError as error:
            if not (target.marks_effort and rejects_markers(error)):
                raise
            log.info("setting the effort for the whole request after a refusal: %r", str(error))
            received = await self._send(spoken, request, target._replace(marks_effort=False))
            self._refused_markers = bool(request.efforts) and holds_for_the_model(error)
            return received

    async def _send(self, spoken: Api, request: Request, target: Target) -> WholeBody | EventSource:
        road = spoken, request.api != spoken
        if road not in self._quirks:
            self._quirks[road] = (
                claude_quirks(self.entry, road[1]) if spoken == "messages" else known_quirks(self.entry)
            )
        known = quirks = self._quirks[road]
        prepared = None
        for attempts_left in range(_MOST_ADAPTATIONS, -1, -1):
            try:
                prepared = prepared or prepare(request, spoken, self.entry, target)
                sent = adapt(prepared, self.entry, quirks)
            except _MISSHAPEN as error:
                raise self._untranslatable(error) from None
            try:
                received = await (self._translator if self.needs_litellm else self._direct).send(
                    self.entry, sent
                )
                break
            except UpstreamError as error:
                if rejects_a_demand(error):
                    raise UntranslatableRequest(self.entry, error.detail, param=error.param) from None
                if target.marks_effort and rejects_markers(error):
                    raise
                tried, quirks = quirks, learn(quirks, self.entry, sent, error)
                if quirks == tried or not attempts_left:
                    raise
                log.info("adapting the request after a refusal: %r", str(error))
        learnt = len(quirks.dropped) + len(quirks.dropped_values) + len(quirks.dropped_beside)
        if quirks is not known and learnt <= _MOST_REMEMBERED_QUIRKS:
            self._quirks[road] = quirks
        return received

    def _finish(
        self, spoken: Api, request: Request, received: WholeBody | EventSource, back: list[Bridge]
    ) -> Reply | Stream:
        sent = Request(spoken, WITH_USAGE) if back else request
        if isinstance(received, WholeBody):
            reply = self._reply(sent, received)
            if not (request.streamed or back):
                return reply
            events = sent.dialect.as_stream(reply.body, WITH_USAGE)
            if not request.streamed:
                return self._translated(reply, events, request, back)
            # The server ignored `stream`. The watcher reads the usage, and hides it if need be.
            received = finished_source(self.entry, events, received.headers)
        watcher = sent.dialect.watcher(sent.body, partial(self._issuers.remember, self.entry))
        return Stream(self.entry, request, received, watcher, back)

    def _reply(self, request: Request, received: WholeBody) -> Reply:
        body = load_object(received.content) or {}
        usage = request.dialect.read_usage(body)
        if failure := request.dialect.failure(body):
            raise reported_error(self.entry, failure, usage)
        if (output := request.dialect.output(body)) is None:
            raise BrokenReply(self.entry, "the reply is not a model's answer; check api_base")
        if output.is_empty:
            raise reported_error(self.entry, no_answer(), usage)
        if "output" in body:
            self._issuers.remember(self.entry, objects(body["output"]))
        return Reply(self.entry, request, received.content, body, received.headers, usage, *output[:3])

    def _translated(self, reply: Reply, events: bytes, request: Request, back: list[Bridge]) -> Reply:
        try:
            for bridge in back:
                events = bridge.translate(events, True, reply.usage)
        except ReplyError as error:
            raise BrokenReply(self.entry, str(error)) from None
        body = back[-1].builder.reply
        return replace(reply, request=request, body=body, content=dumps(body), translated=True)

    def _untranslatable(self, error: Exception) -> UntranslatableRequest:
        """A 400 for a part of the request that has the wrong shape."""
        if isinstance(error, RequestError):
            return UntranslatableRequest(self.entry, str(error), param=error.param)
        if isinstance(error, KeyError):
            return UntranslatableRequest(self.entry, f"a message, item or tool lacks the field {error}")
        return UntranslatableRequest(self.entry, f"a field of the request has the wrong type: {error}")


def _lacks_responses(error: UpstreamError) -> bool:
    if error.status in _NO_SUCH_ENDPOINT:
        return error.code != "model_not_found" and "with id" not in error.detail
    return error.status in (400, 422) and bool(_UNKNOWN_TOOL_KIND.search(error.detail))

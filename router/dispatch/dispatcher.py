"""Call entries, fall back, charge and record, for the proxy, plans, `solve` and live benchmarks alike."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import cast

from router.dialects.usage import Usage
from router.ledger.attempt import Attempt
from router.ledger.recorder import Recorder
from router.settings.efforts import effort_sent
from router.settings.pool import Entry
from router.upstream.cost import cost_of, expected_usage
from router.upstream.errors import BrokenConnection, UpstreamError, UpstreamTimeout
from router.upstream.reply import Reply
from router.upstream.request import Request
from router.upstream.stream import Stream
from router.upstream.upstreams import Upstreams

log = logging.getLogger("specroute.dispatch")


def error_code(error: UpstreamError) -> str:
    """A short name for the ledger and the log. A provider's own words may quote the prompt."""
    return type(error).code or f"upstream_{error.status}"


def _asked_effort(request: Request) -> str | None:
    """The client's own effort, which is passed on to an entry that has none."""
    effort = request.dialect.effort(request.body)
    return effort if isinstance(effort, str) else None


def _billed(error: UpstreamError, request: Request, entry: Entry) -> Usage:
    """A provider that has taken a request bills it, even if the answer comes too late or is lost."""
    if error.usage is not None or not isinstance(error, UpstreamTimeout | BrokenConnection):
        return error.usage or Usage()
    return expected_usage(request, entry)


class Dispatcher:
    """Makes the calls of one decision. Each becomes an `Attempt`, also when it fails or is cancelled."""

    def __init__(
        self,
        upstreams: Upstreams,
        recorder: Recorder | None = None,
        decision_id: str = "",
        on_attempt: Callable[[Attempt], None] | None = None,
    ) -> None:
        self.recorder = recorder
        self.attempts: list[Attempt] = []
        self._upstreams, self._decision_id, self._on_attempt = upstreams, decision_id, on_attempt
        self._holder: Entry | None = None
        self._saw_failures = False
        self._asked_effort: str | None = None

    @property
    def cost_usd(self) -> float:
        return sum(attempt.cost_usd for attempt in self.attempts)

    async def open(
        self, entries: Sequence[Entry], request: Request, *, shows_failures: bool = False
    ) -> Reply | Stream:
        """Try the chosen entry, `entries[0]`, then the others; those that are cooling down come last.

        If none answers, the chosen entry's error is raised. Pass the answer to `settle` or `streaming`.
        """
        chosen = entries[0]
        errors: dict[str, UpstreamError] = {}
        self._holder, self._saw_failures = self._holder or chosen, shows_failures
        self._asked_effort = _asked_effort(request)
        for entry in sorted(entries, key=self._upstreams.is_cooling):
            if errors:
                left = self.attempts[-1]
                log.warning("falling back from %s to %s: %s", left.entry, entry.name, left.error)
            started = time.monotonic()
            try:
                return await self._upstreams.call(entry, request, self._holder)
            except asyncio.CancelledError:
                # The provider bills the prompt of a call that was given up.
                prompt = Usage(request.estimated_tokens())
                self._record(entry, prompt, time.monotonic() - started, "error", "cancelled")
                raise
            except UpstreamError as error:
                errors[entry.name] = error
                self._record(
                    entry,
                    _billed(error, request, entry),
                    time.monotonic() - started,
                    "error",
                    error_code(error),
                )
                if entry is chosen and not error.gives_way:
                    break
        raise errors[chosen.name]

    async def fetch(
        self, entries: Sequence[Entry], request: Request, *, shows_failures: bool = False
    ) -> Reply:
        """As `open`, but the finished reply, even to a request for a stream."""
        return cast(Reply, await self.open(entries, request.unstreamed(), shows_failures=shows_failures))

    def settle(self, answer: Reply | Stream, verdict: str = "unverified", error: str | None = None) -> None:
        """Charge for an answer, once its verdict is known."""
        self._record(answer.entry, answer.billed_usage, answer.latency_s, verdict, error)

    @asynccontextmanager
    async def streaming(self, stream: Stream) -> AsyncIterator[None]:
        """Close and settle a stream, however its reading ends."""
        error: str | None = "cancelled"
        try:
            yield
            error = error_code(stream.error) if stream.error else None
        finally:
            try:
                await stream.aclose()
            finally:
                self.settle(stream, "error" if error else "unverified", error)

    def _record(self, entry: Entry, usage: Usage, latency_s: float, verdict: str, error: str | None) -> None:
        counts = usage.total
        attempt = Attempt(
            self._decision_id,
            len(self.attempts),
            entry.name,
            input_tokens=counts.input_tokens,
            output_tokens=counts.output_tokens,
            cost_usd=cost_of(usage, entry),
            latency_s=latency_s,
            verdict=verdict,
            error=error,
            saw_failures=self._saw_failures,
            cached_tokens=counts.cached_tokens,
            cache_write_tokens=counts.cache_write_tokens,
            long_cache_write_tokens=counts.long_cache_write_tokens,
            model=entry.model,
            effort=effort_sent(entry, self._asked_effort),
        )
        self.attempts.append(attempt)
        if self.recorder is not None:
            self.recorder.record_attempt(attempt)
        if self._on_attempt is not None:
            self._on_attempt(attempt)

"""Make many paid calls under a budget cap, rate limits and retries."""

import asyncio
import json
import random
import time
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from benchmarks.progress import progress_bar
from classifier.tokens import count_tokens
from plumbing.errors import SpecrouteError
from router.dialects.encoding import Json
from router.dispatch.dispatcher import Dispatcher
from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.errors import NoCredit, NoSuchModel, UpstreamError
from router.upstream.reply import Reply
from router.upstream.request import Efforts, Request
from router.upstream.upstreams import Upstreams

Key = TypeVar("Key")

_MAX_FAILURES_IN_A_ROW = 5
_MAX_WAIT_SECONDS = 300
_TOKENS_AROUND_A_MESSAGE = 16
_TOKENS_AROUND_TOOLS = 1000


@dataclass(frozen=True)
class Call(Generic[Key]):
    key: Key
    entry: Entry
    messages: Sequence[Json]
    tools: Sequence[Json] = ()
    efforts: Efforts = ()

    def input_tokens(self) -> int:
        return sum(map(count_tokens, self._texts()))

    def most_input_tokens(self) -> int:
        """A bound for any provider's tokenizer, none of which has tokens shorter than a byte."""
        sizes = (len(text.encode(errors="replace")) + _TOKENS_AROUND_A_MESSAGE for text in self._texts())
        return sum(sizes) + _TOKENS_AROUND_TOOLS * bool(self.tools)

    def _texts(self) -> list[str]:
        if self.tools:
            return [json.dumps(item) for item in (*self.messages, *self.tools)]
        return [message["content"] for message in self.messages]


@dataclass(frozen=True)
class CallSettings:
    """`concurrency` and the rates hold for each entry, and the budget for all together."""

    budget_usd: float = 5.0
    max_tokens: int = 16_384
    temperature: float | None = None
    concurrency: int = 4
    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    retries: int = 4


@dataclass(frozen=True)
class Spending:
    """`stops` says why some calls were not made."""

    spent_usd: float
    stops: tuple[str, ...] = ()


Record = Callable[[Call[Key], Reply | UpstreamError], None]


def make_calls(
    config: Config,
    calls: Sequence[Call[Key]],
    settings: CallSettings,
    record: Record[Key],
    spent_usd: float = 0.0,
) -> Spending:
    """Give `record` each call's reply as it arrives, or the error that is left after the retries.

    `spent_usd` is what earlier runs took from the same budget.
    """
    if not calls:
        return Spending(spent_usd)
    payer = BudgetedCaller(config, (call.entry for call in calls), settings, spent_usd)
    waiting: defaultdict[str, deque[Call[Key]]] = defaultdict(deque)
    for call in calls:
        waiting[call.entry.name].append(call)

    async def work(own: deque[Call[Key]]) -> None:
        while own:
            call = own.popleft()
            if (result := await payer.make(call)) is None:
                return own.appendleft(call)
            record(call, result)
            progress.set_postfix_str(f"${payer.spent_usd:.4f} spent", refresh=False)
            progress.update()

    with progress_bar(calls, len(calls), "Asking", "call") as progress:
        payer.run(work(own) for own in waiting.values() for _ in range(min(settings.concurrency, len(own))))
    return Spending(payer.spent_usd, payer.stops)


def check_keys(entries: Iterable[Entry]) -> list[Entry]:
    """Return the distinct entries, or name the variables that must be set before anything is spent."""
    distinct = list({entry.name: entry for entry in entries}.values())
    if missing := [f"{entry.key_variable} for {entry.name}" for entry in distinct if not entry.has_key()]:
        raise SpecrouteError(f"set {', '.join(missing)}, or choose other entries with --models")
    return distinct


class _Budget:
    """A call reserves the most that it can cost, so that calls under way cannot pass the cap."""

    def __init__(self, cap: float, spent: float) -> None:
        self.cap, self.spent = cap, spent
        self.stop: str | None = None
        self._reserved: list[float] = []
        self._settled = asyncio.Event()
        # First come, first served: otherwise cheap calls would starve a dear one, and leave tasks unpaired.
        self._queue = asyncio.Lock()

    async def reserve(self, most: Callable[[], float]) -> float | None:
        """Wait for room and return the amount reserved, or None when there will be no room."""
        async with self._queue:
            while not self.stop:
                amount = most()
                if not amount or self.spent + sum(self._reserved) + amount <= self.cap:
                    self._reserved.append(amount)
                    return amount
                if self._reserved:
                    self._settled.clear()
                    await self._settled.wait()
                else:
                    self.stop = (
                        f"${self.spent:.4f} of the ${self.cap:g} budget is spent, and the next call "
                        f"could cost ${amount:.4f}; raise --budget or lower --max-tokens"
                    )
        return None

    def settle(self, reserved: float, cost: float) -> None:
        self._reserved.remove(reserved)
        self.spent += cost
        self._settled.set()


@dataclass
class _EntryThrottle:
    """One entry's pace and health."""

    # The first call goes alone: it shows a wrong key, or a provider that ignores the token limit.
    places: asyncio.Semaphore = field(default_factory=asyncio.Semaphore)
    is_tried: bool = False
    next_start: float = 0.0
    dearest_usd: float = 0.0
    failures_in_a_row: int = 0
    stop: str | None = None

    async def take_turn(self, interval: float) -> None:
        while (wait := self.next_start - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        self.next_start = time.monotonic() + interval

    def hold(self, seconds: float) -> None:
        self.next_start = max(self.next_start, time.monotonic() + seconds)

    def note(self, result: Reply | UpstreamError) -> None:
        if isinstance(result, Reply):
            self.failures_in_a_row = 0
            self.dearest_usd = max(self.dearest_usd, result.cost_usd)
            return
        self.failures_in_a_row += 1
        if _is_refusal(result) or (result.retry_after or 0) > _MAX_WAIT_SECONDS:
            self.stop = str(result)
        elif self.failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
            self.stop = f"{self.failures_in_a_row} calls failed in a row, the last with: {result}"


class BudgetedCaller:
    """Makes calls within one budget, each at its entry's pace."""

    def __init__(
        self, config: Config, entries: Iterable[Entry], settings: CallSettings, spent_usd: float
    ) -> None:
        self.settings = settings
        # Upstreams prepares for every entry of its pool, which for some means loading litellm.
        self._pool = config.model_copy(update={"models": tuple(check_keys(entries))})
        self._lanes = {entry.name: _EntryThrottle() for entry in self._pool.models}
        self._budget = _Budget(settings.budget_usd, spent_usd)
        self._dropped: dict[str, str] = {}
        self._upstreams: Upstreams

    @property
    def spent_usd(self) -> float:
        return self._budget.spent

    @property
    def stops(self) -> tuple[str, ...]:
        """Why calls were not made."""
        return *self._dropped.values(), *filter(None, [self._budget.stop])

    def run(self, workers: Iterable[Coroutine[Any, Any, None]]) -> None:
        """Run, side by side, the coroutines that call `make`."""

        async def guarded(worker: Coroutine[Any, Any, None]) -> None:
            try:
                await worker
            except Exception as error:  # Cancelling the others comes too late for one that is already awake.
                self._budget.stop = repr(error)
                raise

        async def run_all() -> None:
            async with Upstreams(self._pool) as self._upstreams:
                try:
                    async with asyncio.TaskGroup() as group:
                        for worker in workers:
                            group.create_task(guarded(worker))
                except ExceptionGroup as errors:  # such as a full disk, after which nothing should be bought
                    raise errors.exceptions[0] from None

        asyncio.run(run_all())

    async def make(self, call: Call[Key]) -> Reply | UpstreamError | None:
        """The reply, the error that is left after the retries, or None for a call that is not made."""
        name, lane = call.entry.name, self._lanes[call.entry.name]
        async with lane.places:
            if lane.stop:
                self._dropped[name] = f"{name} was dropped: {lane.stop}"
                return None
            most = call.entry.cost(call.most_input_tokens(), self._token_limit(call.entry))
            if (reserved := await self._budget.reserve(lambda: max(most, lane.dearest_usd))) is None:
                return None
            dispatcher = Dispatcher(self._upstreams)
            result = await self._ask(dispatcher, lane, call)
            lane.note(result)
            self._budget.settle(reserved, dispatcher.cost_usd)
            for _ in range(0 if lane.is_tried else self.settings.concurrency - 1):
                lane.places.release()
            lane.is_tried = True
            return result

    async def _ask(
        self, dispatcher: Dispatcher, lane: _EntryThrottle, call: Call[Key]
    ) -> Reply | UpstreamError:
        body: dict[str, Any] = {"messages": list(call.messages), "max_tokens": self._token_limit(call.entry)}
        if call.tools:
            body["tools"] = list(call.tools)
        if self.settings.temperature is not None:
            body["temperature"] = self.settings.temperature
        retries = 0
        while True:
            await lane.take_turn(self._interval(call))
            try:
                reply = await dispatcher.fetch([call.entry], Request("chat", body).with_efforts(call.efforts))
                dispatcher.settle(reply)
                return reply
            except UpstreamError as error:
                backoff = min(60, 2**retries) * random.uniform(0.5, 1)
                wait = backoff if error.retry_after is None else error.retry_after
                if not error.retryable or _is_refusal(error) or wait > _MAX_WAIT_SECONDS or lane.stop:
                    return error
                if retries == self.settings.retries:
                    lane.hold(error.retry_after or 0)
                    return error
                # The whole entry waits, since its other calls would meet the same limit or outage.
                lane.hold(wait)
                retries += 1

    def _token_limit(self, entry: Entry) -> int:
        longest = entry.info.record.get("max_output_tokens") if entry.info else None
        return min(self.settings.max_tokens, longest or self.settings.max_tokens)

    def _interval(self, call: Call[Key]) -> float:
        """Seconds from this call's start to the next of its entry."""
        requests, tokens = self.settings.requests_per_minute, self.settings.tokens_per_minute
        by_tokens = (call.input_tokens() + call.entry.expected_output_tokens) / tokens if tokens else 0
        return 60 * max(1 / requests if requests else 0, by_tokens)


def _is_refusal(error: UpstreamError) -> bool:
    """A wrong key, no credit or an unknown model: every later call would meet the same."""
    return error.status in (401, 403, 404) or isinstance(error, NoCredit | NoSuchModel)

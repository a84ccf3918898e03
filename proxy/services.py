"""What the endpoints of one process share, and its starting and stopping."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Self

from plumbing.errors import SpecrouteError
from proxy.access import AccessPolicy
from proxy.errors import log
from proxy.metrics import Metrics
from router.ledger.recorder import Recorder
from router.service import Router
from router.settings.config import Config
from router.settings.pool import require_prices
from router.upstream.upstreams import Upstreams

if TYPE_CHECKING:
    from router.dispatch.escalation import Escalator

_FOLLOW_SECONDS = 1
_LAST_WORDS_SECONDS = 2


class Services:
    """A mistake in the set-up is raised by the constructor or by `start`, before any request is taken."""

    def __init__(self, config: Config) -> None:
        require_prices(config.models)
        self.config = config
        self.access = AccessPolicy(config.server)
        self.metrics = Metrics()
        self.recorder = Recorder(config.ledger)
        self.router = Router(config, recorder=self.recorder)
        self.upstreams = Upstreams(config)
        self.escalator: Escalator | None = None
        self.open_requests = 0
        self._started = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        with ExitStack() as stack:
            stack.enter_context(self.recorder)
            if self.config.server.daily_budget_usd is not None and not self.recorder.spend.is_known:
                log.error(
                    "requests are refused until the ledger works, since the daily budget cannot be kept"
                )
            if self.config.verify.enabled:
                from router.dispatch.escalation import Escalator
                from router.verify.verifier import Verifier

                verifier = Verifier(self.config.verify, local=False)
                stack.callback(verifier.close)
                verifier.check_set_up()
                self.escalator = Escalator(self.config, verifier)
            self.router.warm_up()
            self._started = stack.pop_all()

    def close(self) -> None:
        self._started.close()

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        follower = asyncio.create_task(self._follow_the_ledger())
        threading.Thread(target=self._warm_the_verifier, daemon=True).start()
        try:
            async with self.upstreams:
                yield
                await self._let_cancelled_requests_end()
        finally:
            follower.cancel()
            self.close()

    def _warm_the_verifier(self) -> None:
        """Installing can take minutes, and only a request that runs tests may wait for it."""
        try:
            if self.escalator:
                self.escalator.verifier.start()
        except SpecrouteError as error:
            log.warning("the verifier is not ready: %s", error)

    async def _let_cancelled_requests_end(self) -> None:
        """uvicorn cancels what outlasts the drain, but does not wait for it to be recorded."""
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        while self.open_requests and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    async def _follow_the_ledger(self) -> None:
        # A scrape reaches one worker, so each of them publishes its counts unasked.
        while True:
            await asyncio.sleep(_FOLLOW_SECONDS)
            self.metrics.follow(self.recorder)

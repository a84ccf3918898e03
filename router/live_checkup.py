"""Make one tiny call to each entry, on the road that real requests take."""

import asyncio

from router.checkup import Check
from router.dispatch.dispatcher import Dispatcher
from router.ledger.wording import dollars
from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.errors import UpstreamError
from router.upstream.request import Request
from router.upstream.upstreams import Upstreams

_QUESTION = [{"role": "user", "content": "Reply with the one word OK."}]
# An answer that is cut short while the model thinks proves the key and the model just as well.
_ANSWER_TOKENS = 64
_SECONDS = 60


def live_checks(config: Config) -> list[Check]:
    routing = config.routing.model_copy(
        update={"timeout_seconds": min(config.routing.timeout_seconds, _SECONDS)}
    )
    return asyncio.run(_call_all(config.model_copy(update={"routing": routing})))


async def _call_all(config: Config) -> list[Check]:
    async with Upstreams(config) as upstreams:
        return await asyncio.gather(*(_call(upstreams, entry) for entry in config.models if entry.has_key()))


async def _call(upstreams: Upstreams, entry: Entry) -> Check:
    dispatcher = Dispatcher(upstreams)
    request = Request("chat", {"model": entry.name, "messages": _QUESTION, "max_tokens": _ANSWER_TOKENS})
    try:
        reply = await dispatcher.fetch([entry], request)
    except UpstreamError as error:
        return Check(entry.name, "problem", f"a live call failed: {error.detail}")
    dispatcher.settle(reply)
    cost = dollars(dispatcher.cost_usd)
    return Check(entry.name, "ok", f"answered a live call in {reply.latency_s:.1f} s, for {cost}")

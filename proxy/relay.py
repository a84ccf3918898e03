"""Answer with one model's reply as it arrives."""

from proxy.exchange import Exchange
from proxy.services import Services
from router.dialects.encoding import dumps
from router.dialects.messages.events import PING, message_end
from router.dispatch.dispatcher import Dispatcher
from router.dispatch.safeguards import asked_review, reviewed
from router.service import Routed
from router.upstream.request import Request
from router.upstream.stream import Stream


async def relay(
    services: Services, exchange: Exchange, dispatcher: Dispatcher, routed: Routed, request: Request
) -> None:
    decision = routed.decision
    entries = [services.config.entry(name) for name in (decision.plan[0], *decision.fallbacks)]
    reply = await dispatcher.open(entries, request)
    services.router.served(routed, reply.entry.name)
    exchange.name_answer(reply.entry.name, "unverified")
    if not isinstance(reply, Stream):
        content = reply.content
        try:
            if reply.translated and asked_review(request):
                content = dumps(await reviewed(dispatcher, reply.entry, request, reply.body))
        finally:
            dispatcher.settle(reply)
        await exchange.respond(200, content, reply.headers)
        return
    async with dispatcher.streaming(reply):
        await exchange.start_stream(reply.headers)
        async for events in reply:
            if not reply.finished:
                await exchange.write(events)
                continue
            if asked_review(request) and (whole := reply.translated_message):
                await exchange.write(events.removesuffix(message_end(whole)) + PING)
                events = message_end(await reviewed(dispatcher, reply.entry, request, whole))
            # Clients hang up as soon as they have the last event, which is not leaving early.
            await exchange.finish(events)
        await exchange.finish()
    exchange.error = dispatcher.attempts[-1].error

"""Answer `auto-verified`: nothing of an answer is sent until its tests have run."""

import asyncio
from typing import TYPE_CHECKING

from msgspec.structs import replace

from proxy.errors import HttpError
from proxy.exchange import Exchange, header_text
from proxy.services import Services
from router.dialects.encoding import dumps
from router.dispatch.dispatcher import Dispatcher
from router.service import Routed
from router.upstream.reply import Reply
from router.upstream.request import Request

if TYPE_CHECKING:
    from router.dispatch.escalation import PlanResult

_PENDING = {"x-specroute-model": "pending", "x-specroute-verdict": "pending"}


async def answer_verified(
    services: Services, exchange: Exchange, dispatcher: Dispatcher, routed: Routed, request: Request
) -> None:
    plan = asyncio.create_task(_run_plan(services, dispatcher, routed, request))
    kept_alive = 0
    try:
        if request.streamed:
            kept_alive = await _keep_alive(exchange, request, plan, services.config.server.keep_alive_seconds)
        result = await plan
    finally:
        if plan.cancel():
            await asyncio.wait([plan])  # it records the attempt that was cut short
    reply = _with_verdict(result)
    exchange.name_answer(reply.entry.name, result.verdict)
    exchange.response_headers["x-specroute-verdict-reason"] = header_text(result.stopped)
    if skipped := _skipped(result):
        exchange.response_headers["x-specroute-skipped"] = str(skipped)
    if not request.streamed:
        await exchange.respond(200, reply.content, reply.headers)
        return
    if exchange.status is None:
        await exchange.start_stream(reply.headers)
    verdict = b": x-specroute-verdict: %b\n\n" % result.verdict.encode()
    await exchange.finish(verdict + request.reply_dialect.as_stream(reply.body, request.body, kept_alive))


async def _run_plan(
    services: Services, dispatcher: Dispatcher, routed: Routed, request: Request
) -> "PlanResult":
    assert services.escalator is not None and routed.primary is not None
    if obstacle := await services.escalator.obstacle(routed.primary):
        message = (
            "No answer to this test file could be verified, so no model was called. "
            f"Ask for the model `auto` to get an unverified answer. The cause: {obstacle}"
        )
        raise HttpError(422, "unverifiable_test_file", message)
    return await services.escalator.run_plan(dispatcher, routed.decision, request, routed.primary)


async def _keep_alive(
    exchange: Exchange, request: Request, plan: asyncio.Task["PlanResult"], seconds: float
) -> int:
    """Return how many were sent. The headers wait for the first, so that a quick verdict gets into them."""
    sent = 0
    while True:
        await asyncio.wait([plan], timeout=seconds)
        if plan.done():
            return sent
        if exchange.status is None:
            await exchange.start_stream(_PENDING)
        await exchange.write(request.reply_dialect.keep_alive(request.body, sent))
        sent += 1


def _with_verdict(result: "PlanResult") -> Reply:
    """SDKs hide a stream's comments, but hand on a field that they do not know."""
    outcome = {"verdict": result.verdict, "model": result.reply.entry.name, "reason": result.stopped}
    skipped = {"skipped": count} if (count := _skipped(result)) else {}
    body = {**result.reply.body, "specroute": {**outcome, **skipped}}
    return replace(result.reply, body=body, content=dumps(body))


def _skipped(result: "PlanResult") -> int:
    return result.details.tests_skipped if result.details else 0

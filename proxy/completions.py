"""Each dialect's endpoint: read the request, route it, and say what was decided."""

from linter.paths import file_name
from proxy.bodies import parse_object, read_body
from proxy.budget import check_budget, reservation
from proxy.errors import HttpError
from proxy.exchange import Exchange, header_text
from proxy.relay import relay
from proxy.services import Services
from proxy.verified import answer_verified
from router.dialects.encoding import Json, without
from router.dialects.registry import DIALECTS, Api
from router.dispatch.dispatcher import Dispatcher
from router.planning.decision import Decision
from router.upstream.request import Request

COMPLETION_PATHS: dict[str, Api] = {f"/v1{dialect.path}": api for api, dialect in DIALECTS.items()}


async def complete(services: Services, exchange: Exchange) -> None:
    raw = await read_body(exchange.headers, exchange.receive, services.config.server.max_body_bytes)
    request = _request(COMPLETION_PATHS[exchange.path], parse_object(raw), exchange)
    check_budget(services)
    size = len(raw)
    del raw  # a stream stays open for minutes
    await exchange.while_connected(_answer(services, exchange, request, size))


def _request(api: Api, body: Json, exchange: Exchange) -> Request:
    # Cursor posts a Responses body to the chat endpoint, and reads a chat reply.
    mixed = api == "chat" and "input" in body and not body.get("messages")
    if mixed:
        api, body = "responses", without(body, "messages")
    DIALECTS[api].check(body)
    return Request(api, body, exchange.headers, mixed)


async def _answer(services: Services, exchange: Exchange, original: Request, size: int) -> None:
    routed = await services.router.route(original.body, original.api, exchange.headers, size)
    decision = exchange.decision = routed.decision
    services.recorder.record_decision(decision, routed.prompt, routed.report)
    exchange.response_headers |= _decision_headers(decision)
    if decision.rejected:
        raise _rejection(decision)
    dispatcher = Dispatcher(services.upstreams, services.recorder, decision.id, exchange.attempts.append)
    answer = answer_verified if decision.verified else relay
    request = original.with_body(routed.body).with_efforts(routed.efforts)
    with reservation(services, decision, original):
        await answer(services, exchange, dispatcher, routed, request)


def _decision_headers(decision: Decision) -> dict[str, str]:
    findings = decision.diagnostics
    headers = {
        "x-specroute-decision": decision.id,
        "x-specroute-findings": ",".join({finding.rule: None for finding in findings}),
    }
    if proofs := [finding for finding in findings if finding.unpassable]:
        headers["x-specroute-unpassable"] = header_text(f"line {proofs[0].line}: {proofs[0].message}")
    if progress := decision.progress:
        headers["x-specroute-rung"] = f"{progress.rung}/{len(progress.rungs)}"
        if move := progress.new_move:
            headers["x-specroute-move"] = header_text(move.reason)
    if weakenings := decision.activity.weakenings:
        losses = (f"{file_name(each.path)}: {'; '.join(each.lost)}" for each in weakenings)
        headers["x-specroute-test-changed"] = header_text("; ".join(losses))
    if decision.unverified_reason:
        headers["x-specroute-verdict-reason"] = header_text(decision.unverified_reason)
    return headers


def _rejection(decision: Decision) -> HttpError:
    proofs = [finding for finding in decision.diagnostics if finding.unpassable]
    details = " ".join(
        f"Line {proof.line}, {proof.rule}: {proof.message.rstrip('.')}." for proof in proofs[:5]
    )
    message = f"No answer can pass this test file, so no model was called. {details}"
    return HttpError(422, "unpassable_test_file", message, diagnostics=[proof.to_json() for proof in proofs])

"""The application, and its endpoints other than completions."""

from contextlib import suppress

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from proxy.access import allowed_origins
from proxy.bodies import parse_object, read_body
from proxy.budget import why_spend_is_unknown
from proxy.completions import COMPLETION_PATHS
from proxy.errors import HttpError
from proxy.gate import Gate
from proxy.services import Services
from router.dialects.encoding import Json, dumps
from router.dialects.errors import expect
from router.dialects.registry import DIALECTS, Api
from router.errors import NoFitError
from router.planning.fit import estimate_tokens
from router.settings.pool import AUTO, POLICIES
from router.upstream.errors import UpstreamError
from router.upstream.request import Request as UpstreamRequest


def create_app(services: Services) -> ASGIApp:
    """`services` have been started; the app closes them when it shuts down."""
    gate = Gate(services, _api(services))
    origins = allowed_origins(services.config.server)
    if not origins:
        return gate
    return CORSMiddleware(
        gate, origins, allow_methods=["GET", "POST"], allow_headers=["*"], expose_headers=["*"]
    )


def _api(services: Services) -> FastAPI:
    api = FastAPI(
        lifespan=services.lifespan,
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _no_such_endpoint, Exception: _leave_to_the_gate},
    )
    api.state.services = services
    api.post("/v1/route")(route)
    api.post("/v1/messages/count_tokens")(count_tokens)
    api.post("/v1/feedback")(feedback)
    api.get("/v1/models")(list_models)
    api.get("/v1/models/{name:path}")(show_model)
    api.api_route("/health", methods=["GET", "HEAD"])(health)
    api.get("/metrics")(metrics)
    return api


async def route(request: Request) -> Response:
    raw = await _read(request)
    body = {"model": AUTO, **parse_object(raw)}
    api = _api_of(body)
    DIALECTS[api].check(body)
    router = _services(request).router
    decision = await run_in_threadpool(router.explain, body, api, len(raw), request.headers)
    return _json(decision.to_json())


def _api_of(body: Json) -> Api:
    """Read as chat, an Anthropic agent's history would seem to hold no file and no test run."""
    if "input" in body and "messages" not in body:
        return "responses"
    tools = body["tools"] if isinstance(body.get("tools"), list) else []
    return "messages" if any(isinstance(tool, dict) and "input_schema" in tool for tool in tools) else "chat"


async def count_tokens(request: Request) -> Response:
    """Anthropic's own count if the request would go there, and otherwise an estimate."""
    raw, services = await _read(request), _services(request)
    body, count = parse_object(raw), None
    DIALECTS["messages"].check(body)
    # A request that is too long for every entry still has a length.
    with suppress(NoFitError, UpstreamError):
        routed = await services.router.route(body, "messages", request.headers, len(raw), serving=False)
        if name := routed.decision.model:
            counted = UpstreamRequest("messages", routed.body, request.headers)
            count = await services.upstreams.count_tokens(services.config.entry(name), counted)
    return _json({"input_tokens": count or await run_in_threadpool(estimate_tokens, body)})


async def feedback(request: Request) -> Response:
    body = parse_object(await _read(request))
    expect(isinstance(body.get("decision"), str), "decision", "the id from the x-specroute-decision header")
    expect(isinstance(body.get("passed"), bool), "passed", "true or false")
    decision_id, passed = body["decision"].strip().lower(), body["passed"]
    if not await run_in_threadpool(_services(request).recorder.feedback, decision_id, passed):
        message = f"The ledger has no decision {decision_id[:100]!r}. Ids are in x-specroute-decision."
        raise HttpError(404, "decision_not_found", message, param="decision")
    return _json({"decision": decision_id, "passed": passed})


async def list_models(request: Request) -> Response:
    names = [*POLICIES, *(entry.name for entry in _services(request).router.offered())]
    return _json({"object": "list", "data": [_model(name) for name in names], "has_more": False})


async def show_model(request: Request, name: str) -> Response:
    return _json(_model(name if name in POLICIES else _services(request).config.entry(name).name))


async def health(request: Request) -> Response:
    """A ledger that fails stops the proxy from serving only if there is a budget to keep."""
    services = _services(request)
    refusal = why_spend_is_unknown(services)
    if (cause := refusal or services.recorder.problem) is None:
        return _json({"status": "ok"})
    try:
        services.access.check_key(request.headers)
    except HttpError:
        cause = "The ledger cannot be used. Send a client key to see why."  # the cause names a path or a host
    return _json(
        {"status": "unavailable" if refusal else "degraded", "cause": cause}, 503 if refusal else 200
    )


async def metrics(request: Request) -> Response:
    return Response(_services(request).metrics.render(), media_type=CONTENT_TYPE_LATEST)


async def _no_such_endpoint(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"][:100]
    if error.status_code == 405 or path in COMPLETION_PATHS:
        message = f"{path} does not take {request.method}."
        raise HttpError(405, "method_not_allowed", message, headers=error.headers or {"allow": "POST"})
    hint = "" if path.startswith("/v1/") else " A client's base URL must end in /v1."
    if path.startswith("/v1/v1/"):
        hint = " An Anthropic client's base URL must not end in /v1."
    raise HttpError(404, "unknown_url", f"There is no endpoint {path}.{hint}")


async def _leave_to_the_gate(request: Request, error: Exception) -> Response:
    raise error


def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _read(request: Request) -> bytes:
    return await read_body(request.headers, request.receive, _services(request).config.server.max_body_bytes)


def _model(name: str) -> Json:
    anthropic = {"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"}
    return {"id": name, "object": "model", "created": 0, "owned_by": "specroute", **anthropic}


def _json(document: Json, status: int = 200) -> Response:
    return Response(dumps(document), status, media_type="application/json")

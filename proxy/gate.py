"""What every request passes through: admission on the way in, errors, the log and metrics on the way out."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

from proxy.access import AccessPolicy
from proxy.errors import ClientLeftError, HttpError, as_http_error
from proxy.exchange import Exchange
from proxy.metrics import Metrics
from proxy.request_log import log_request

CLIENT_LEFT = 499


class Gate:
    """ASGI middleware. Handlers find the request's `Exchange` in `scope["exchange"]`."""

    def __init__(self, app: ASGIApp, access: AccessPolicy, metrics: Metrics, max_concurrency: int) -> None:
        self._app = app
        self._access = access
        self._metrics = metrics
        self._max_concurrency = max_concurrency
        self._open_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope["exchange"] = exchange = Exchange(scope, receive, send)
        try:
            await self._admit_and_serve(scope, exchange)
        except ClientLeftError:
            exchange.status, exchange.error = CLIENT_LEFT, "client_left"
        except asyncio.CancelledError:
            # Only the server cancels a request, when the time to drain is up. This task ends here anyway.
            await exchange.fail(HttpError(503, "shutting_down", "The proxy is shutting down. Try again."))
        except Exception as error:
            await exchange.fail(as_http_error(error))
        log_request(exchange)
        self._metrics.count(exchange)

    async def _admit_and_serve(self, scope: Scope, exchange: Exchange) -> None:
        self._access.check_browser(exchange.headers)
        if exchange.path != "/health":
            self._access.check_key(exchange.headers)
        if exchange.method != "POST":
            # Probes and scrapes are needed most when the proxy is full.
            await self._app(scope, exchange.receive, exchange.send)
            return
        if self._open_requests >= self._max_concurrency:
            message = f"{self._max_concurrency} requests are already open ([server] max_concurrency)."
            raise HttpError(429, "too_many_requests", message, headers={"retry-after": "1"})
        self._set_open_requests(self._open_requests + 1)
        try:
            await self._app(scope, exchange.receive, exchange.send)
        finally:
            self._set_open_requests(self._open_requests - 1)

    def _set_open_requests(self, count: int) -> None:
        self._open_requests = count
        self._metrics.open_requests.set(count)

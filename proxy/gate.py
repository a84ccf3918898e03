"""What every request passes through: admission on the way in, errors, the log and metrics on the way out."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

from proxy.completions import COMPLETION_PATHS, complete
from proxy.errors import ClientLeftError, HttpError, as_http_error
from proxy.exchange import Exchange
from proxy.request_log import log_request
from proxy.services import Services

CLIENT_LEFT = 499


class Gate:
    """Completions skip FastAPI, whose layers would add to the cost of every request and every chunk."""

    def __init__(self, services: Services, api: ASGIApp) -> None:
        self._api = api
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._api(scope, receive, send)
            return
        exchange = Exchange(scope, receive, send)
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
        self._services.metrics.count(exchange)

    async def _admit_and_serve(self, scope: Scope, exchange: Exchange) -> None:
        services = self._services
        services.access.check_browser(exchange.headers)
        if exchange.path != "/health":
            services.access.check_key(exchange.headers)
        if exchange.method != "POST":
            # Probes and scrapes are needed most when the proxy is full.
            await self._api(scope, exchange.receive, exchange.send)
            return
        if services.open_requests >= services.config.server.max_concurrency:
            message = f"{services.open_requests} requests are already open ([server] max_concurrency)."
            raise HttpError(429, "too_many_requests", message, headers={"retry-after": "1"})
        self._count_open(1)
        try:
            if exchange.path in COMPLETION_PATHS:
                await complete(services, exchange)
            else:
                await self._api(scope, exchange.receive, exchange.send)
        finally:
            self._count_open(-1)

    def _count_open(self, change: int) -> None:
        self._services.open_requests += change
        self._services.metrics.set_open_requests(self._services.open_requests)

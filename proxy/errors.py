"""Every failure, as the HTTP answer that an OpenAI client understands."""

import logging
from collections.abc import Mapping
from typing import Any

from plumbing.errors import SpecrouteError
from router.dialects.errors import RequestError, error_body
from router.dispatch.dispatcher import error_code
from router.errors import RoutingError
from router.ledger.database import LedgerError
from router.upstream.errors import UpstreamError

# OpenAI's SDKs retry 429 and 5xx unless they are told that it cannot help.
NO_RETRY = {"x-should-retry": "false"}

log = logging.getLogger("specroute.proxy")


class ClientLeftError(Exception):
    """The client closed the connection, so there is nobody to answer."""


class HttpError(SpecrouteError):
    def __init__(
        self, status: int, code: str, message: str, *, headers: Mapping[str, str] | None = None, **fields: Any
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = headers or {}
        self.body = error_body(status, message, code, **fields)


def as_http_error(error: Exception) -> HttpError:
    if isinstance(error, HttpError):
        return error
    if isinstance(error, UpstreamError):
        answer = HttpError(error.status, error_code(error), str(error), headers=error.headers)
        answer.body = error.to_json()
        return answer
    if isinstance(error, RequestError):
        return HttpError(400, "invalid_request", str(error), param=error.param)
    if isinstance(error, RoutingError):
        return HttpError(error.status, error.code, str(error), headers=NO_RETRY)
    if isinstance(error, LedgerError):
        return HttpError(503, "ledger_unavailable", str(error))
    log.error("a request failed unexpectedly", exc_info=error)
    return HttpError(500, "internal_error", "specroute failed to serve this request; its log has the cause.")

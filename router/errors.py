"""Errors of configuring and deciding. Upstream calls, the verifier and the ledger add their own."""

from plumbing.errors import SpecrouteError


class RoutingError(SpecrouteError):
    """The request cannot go to any entry. `status` and `code` are what an HTTP client is told."""

    status = 400
    code = "invalid_request"


class UnknownModelError(RoutingError):
    status = 404
    code = "model_not_found"


class NoKeyError(RoutingError):
    status = 503
    code = "no_api_key"


class NoFitError(RoutingError):
    """No entry has the context window or the abilities that the request needs."""

    code = "unsupported_request"


class ContextTooLongError(NoFitError):
    # Clients shorten their history when they see this code.
    code = "context_length_exceeded"

"""The daily budget, which counts what open requests are expected to cost as well as what is spent."""

import time
from contextlib import AbstractContextManager, nullcontext

from proxy.errors import NO_RETRY, HttpError
from proxy.services import Services
from router.ledger.spend import SECONDS_PER_DAY
from router.planning.decision import Decision
from router.upstream.cost import cost_of, expected_usage
from router.upstream.request import Request


def why_spend_is_unknown(services: Services) -> str | None:
    """None while the budget can be kept, or if there is none."""
    if services.config.server.daily_budget_usd is None or services.recorder.spend.is_known:
        return None
    return (
        "Today's spend is unknown, so no request is served while [server] daily_budget_usd is set. "
        f"Requests resume when this is mended: {services.recorder.problem}."
    )


def check_budget(services: Services) -> None:
    budget, spend = services.config.server.daily_budget_usd, services.recorder.spend
    if budget is None:
        return
    if cause := why_spend_is_unknown(services):
        raise HttpError(503, "spend_unknown", cause, headers={"retry-after": "5"})
    spent, reserved = spend.spent(), spend.reserved()
    if spent >= budget:
        hours_left = (SECONDS_PER_DAY - time.time() % SECONDS_PER_DAY) / 3600
        message = (
            f"The daily budget of ${budget:g} is used up: ${spent:.4f} spent ([server] daily_budget_usd). "
            f"It starts again at 00:00 UTC, in {hours_left:.1f} hours."
        )
        raise HttpError(429, "insufficient_quota", message, headers=NO_RETRY, type="insufficient_quota")
    if spent + reserved >= budget:
        message = (
            f"The daily budget of ${budget:g} is taken: ${spent:.4f} is spent, and open requests are expected"
            f" to cost ${reserved:.4f} ([server] daily_budget_usd). Try again when they have ended."
        )
        raise HttpError(429, "budget_reserved", message, headers={"retry-after": "5"})


def reservation(services: Services, decision: Decision, request: Request) -> AbstractContextManager[None]:
    """Enter it before the next `await`, so that no other request takes the same money."""
    if services.config.server.daily_budget_usd is None:
        return nullcontext()
    check_budget(services)
    entry = services.config.entry(decision.plan[0])
    usd = cost_of(expected_usage(request, entry), entry)
    if decision.verified and decision.expectation:
        usd = max(usd, decision.expectation[1])
    return services.recorder.spend.reserving(decision.id, usd)

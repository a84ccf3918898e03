"""What a call's tokens cost."""

from router.dialects.usage import Usage
from router.settings.pool import Entry
from router.settings.prices import prices_of
from router.upstream.request import Request

_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


def cost_of(usage: Usage, entry: Entry) -> float:
    """USD as the provider reported it, or at the entry's prices, scaled as the catalog scales its own."""
    if usage.reported_usd is not None:
        return usage.reported_usd
    own = entry.token_prices
    cost = own.cost(searches=usage.searches) if usage.searches else 0.0
    for step in usage.iterations or (usage,):
        # An advisor, or a model that the provider fell back to, has its own prices.
        other = prices_of(step.model) if step.model and not entry.model.endswith(step.model) else None
        cost += (other or own).cost(
            max(step.input_tokens - step.cached_tokens - step.cache_write_tokens, 0),
            step.cached_tokens,
            max(step.cache_write_tokens - step.long_cache_write_tokens, 0),
            step.long_cache_write_tokens,
            step.output_tokens,
            tiers=usage.tiers,
        )
    return cost


def expected_usage(request: Request, entry: Entry) -> Usage:
    """The prompt with nothing cached, and an answer of the usual length or of the request's own limit."""
    limits = [limit for name in _OUTPUT_LIMITS if type(limit := request.body.get(name)) is int and limit > 0]
    return Usage(request.estimated_tokens(), min([entry.expected_output_tokens, *limits]))

"""Price a logged call as it was made, and as each policy would have made it."""

from datetime import date
from typing import NamedTuple

from agent_session.records import Tokens
from agent_session.sources.log_items import ModelCall
from benchmarks.audit.conversation import PolicyCost, Spend
from benchmarks.audit.pools import describe
from router.planning.lineup import Lineup
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP
from router.settings.prices import Prices, prices_of


class RoutedCall(NamedTuple):
    call: ModelCall
    entry: str
    """The entry that `auto` would have chosen."""
    entry_before: str


def spend_of(call: ModelCall, day: date | None) -> Spend:
    fresh, read, written, output, for_an_hour = call.tokens
    spend = Spend(int(call.kind != "compaction"), fresh, read, written, output)
    if (prices := prices_of(call.model, day)) is None:
        spend.is_priced = False
        return spend
    prompt, tiers = fresh + read + written, call.tiers
    spend.cache_read_usd = prices.cost(cache_read=read, prompt_tokens=prompt, tiers=tiers)
    if written:
        spend.cache_write_usd = prices.cost(
            0, 0, written - for_an_hour, for_an_hour, prompt_tokens=prompt, tiers=tiers
        )
    rest = prices.cost(fresh, output=output, prompt_tokens=prompt, tiers=tiers, searches=call.searches)
    spend.usd = rest + spend.cache_usd
    return spend


class PolicyBill:
    """Adds up what each policy would have paid for the same tokens."""

    def __init__(self, lineup: Lineup) -> None:
        self._lineup = lineup
        self._descriptions = {entry.name: describe(entry, lineup) for entry in lineup.ordered}
        self._prices = {entry.name: entry.token_prices for entry in lineup.ordered}
        self._costs = {policy: PolicyCost() for policy in (AUTO, AUTO_CHEAP, AUTO_BEST)}
        self._unpriced: set[str] = set()

    def add(self, routed: RoutedCall) -> None:
        lineup, tokens = self._lineup, routed.call.tokens
        if not tokens.cache_write:
            # The logged model cached for free, where another may charge for writing what is new to it.
            tokens = tokens._replace(input=0, cache_write=tokens.input)
        warm_usd = self._add(AUTO, routed.entry, tokens)
        self._add(AUTO_CHEAP, lineup.cheapest.name, tokens)
        self._add(AUTO_BEST, lineup.best.name, tokens)
        if routed.entry == routed.entry_before:
            return
        auto = self._costs[AUTO]
        auto.moves += 1
        if not lineup.keeps_cache(routed.entry_before, routed.entry):
            cold = tokens._replace(cache_read=0, cache_write=tokens.cache_write + tokens.cache_read)
            lost_usd = _usd(self._prices[routed.entry], cold) - warm_usd
            auto.usd += lost_usd
            auto.lost_cache_usd += lost_usd

    def costs(self) -> dict[str, PolicyCost]:
        """A policy that would have used an entry with no price has no cost to show."""
        return {name: cost for name, cost in self._costs.items() if cost.calls and name not in self._unpriced}

    def _add(self, policy: str, name: str, tokens: Tokens) -> float:
        cost, entry, description = self._costs[policy], self._lineup.entry(name), self._descriptions[name]
        if entry.price_problem:
            self._unpriced.add(policy)
        usd = _usd(self._prices[name], tokens)
        cost.usd += usd
        cost.calls[description] = cost.calls.get(description, 0) + 1
        return usd


def _usd(prices: Prices, tokens: Tokens) -> float:
    fresh, read, written, output, for_an_hour = tokens
    return prices.cost(fresh, read, written - for_an_hour, for_an_hour, output)

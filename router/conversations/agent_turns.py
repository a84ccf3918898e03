"""Route an agent's turn by where its task stands."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from router.conversations.lineage import Latest, Lineage, Lineages
from router.conversations.outgoing import outgoing_body, outgoing_index
from router.conversations.predicting import no_forecast, routing_task
from router.conversations.trimming import Trim
from router.conversations.turn import Turn
from router.dialects.encoding import Json
from router.dialects.registry import DIALECTS
from router.ledger.task_report import JUDGED_RESULTS
from router.planning.decision import Choice, Decision, Forecast, no_test_file_reason
from router.planning.lineup import Lineup
from router.planning.predictions import Prediction
from router.planning.progress import PolicyState, Progress, Target
from router.policies import auto
from router.settings.efforts import is_same_model
from router.settings.pool import AUTO_BEST, AUTO_CHEAP, Entry
from router.upstream.request import Efforts


class AgentTurn(NamedTuple):
    decision: Decision
    body: Json
    efforts: Efforts


def route_agent(turn: Turn, lineup: Lineup, lineage: Lineage, lineages: Lineages) -> AgentTurn:
    conversation, history = turn.conversation, turn.history
    state = conversation.policy_state(history, lineup, lineage.resumed)
    target = auto.target(state)
    trims = [conversation.trim(cut) for cut in target.cuts] if turn.config.routing.trim_history else []
    body = outgoing_body(turn.body, DIALECTS[turn.api], history, trims)
    fitting = turn.fitting(turn.pool.usable, body)

    plan, fallbacks, excuse, _ = _agent_choice(
        lineup, target.entry, frozenset([each.name for each in fitting])
    )
    progress = Progress(state, history.turn, lineup.rung_names, lineup.rung(target.entry))
    choice = Choice(plan, fallbacks, target.reason + excuse, progress)
    decision = turn.choose(_forecast(turn, lineup, state), fitting, choice, "the turn may call tools")

    if turn.serving and not lineage.is_aside and state != conversation.pinned_state:
        conversation.pinned_state = state
        lineages.keep(lineage.origin.key, Latest(history.turn, state))
    efforts = _efforts(turn, target, lineup, trims) if decision.model == target.entry else ()
    return AgentTurn(decision, body, efforts)


def choice_by_part(policy: str, lineup: Lineup, fitting: Sequence[Entry]) -> Choice:
    """For a request that no test file's chances can route."""
    if policy == AUTO_CHEAP:
        wanted = (lineup.cheapest.name, *lineup.rung_names)
        reason = f"{wanted[0]} answers, because it is the cheapest entry."
    elif policy == AUTO_BEST:
        wanted = (lineup.best.name,)
        reason = f"{wanted[0]} answers, because it is the strongest entry."
    else:
        wanted = (lineup.strong.name,)
        reason = no_test_file_reason(wanted[0])
    first, fallbacks, excuse = _line_of_call(lineup, wanted, frozenset(entry.name for entry in fitting))
    return Choice((first,), fallbacks, reason + excuse)


@lru_cache(maxsize=256)
def _agent_choice(lineup: Lineup, target: str, fits: frozenset[str]) -> Choice:
    """Its reason is only what has to be added to the policy's."""
    wanted = lineup.climb(target)
    first, fallbacks, excuse = _line_of_call(lineup, wanted, fits)
    return Choice(tuple(name for name in wanted if name in fits) or (first,), fallbacks, excuse)


def _line_of_call(
    lineup: Lineup, wanted: Sequence[str], fits: frozenset[str]
) -> tuple[str, tuple[str, ...], str]:
    """The first of `wanted` that fits, its fallbacks, and why it answers if it was not the first choice.

    Each other model is a fallback once: a stronger one first.
    """
    by_model: dict[tuple[str, str | None], str] = {}
    for entry in (*map(lineup.entry, wanted), *lineup.rungs[::-1], *lineup.ordered[::-1]):
        if entry.name in fits:
            by_model.setdefault((entry.model, entry.api_base), entry.name)
    first, *fallbacks = by_model.values()
    excuse = "" if first == wanted[0] else f" {wanted[0]} cannot take this request, so {first} answers it."
    return first, tuple(fallbacks), excuse


def _forecast(turn: Turn, lineup: Lineup, state: PolicyState) -> Forecast:
    """No figure decides a turn. They are there to explain it, and features to learn from an episode's end."""
    file = turn.history.files.subject
    has_ended = any(episode.result in JUDGED_RESULTS for episode in state.episodes[-2:])
    task = (
        routing_task(turn.history, file)
        if file and (has_ended or not turn.serving)
        else no_forecast(file).task
    )
    if turn.serving:
        return Forecast(task, {})
    predictions = {
        name: Prediction(each.chance, each.cost_usd, source=each.source, model=lineup.entry(name).model)
        for name, each in lineup.estimates.items()
        if each.chance is not None
    }
    return Forecast(task, predictions)


def _efforts(turn: Turn, target: Target, lineup: Lineup, trims: Sequence[Trim]) -> Efforts:
    """The efforts at which the target's model has answered, each from its place in the outgoing history."""
    entry = lineup.entry(target.entry)
    changes: dict[int, str] = {}
    for start, name in target.stretches:
        earlier = lineup.entry(name)
        if earlier.reasoning_effort and (earlier is entry or is_same_model(earlier, entry)):
            index = outgoing_index(turn.history.first_item(start), trims)
            if index is not None:
                changes[index if changes else 0] = earlier.reasoning_effort
    return tuple(changes.items())

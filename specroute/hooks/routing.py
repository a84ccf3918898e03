"""Choose the model and effort of Claude Code's next request, for its routing plugin. There is no proxy."""

import json
from typing import Any, NamedTuple

from router.conversations.history import Head, History
from router.conversations.linting import FileLinter
from router.ledger.wording import dollars, entry_words
from router.planning.lineup import Lineup, line_up
from router.planning.progress import PolicyState
from router.policies import auto
from router.settings.config import Config, load_config
from router.settings.defaults import default_pool
from router.settings.efforts import effort_sent
from router.upstream.request import CHARACTERS_PER_TOKEN
from specroute.hooks import journal
from specroute.hooks.status import HookStatus, hook_status

_TOOLS = ("Read", "Edit", "Write", "Bash")
_ROOM_FOR_THE_REST = 0.7
"""The share of a context window that the history may fill. The plugin sees no system prompt and no tools."""


class _Choice(NamedTuple):
    model: str
    effort: str | None
    reason: str


def answer_step(call: dict[str, Any]) -> dict[str, Any]:
    """The call has no messages while the user has chosen a model of their own. Each change is told once."""
    choice = _choose(call["messages"]) if call.get("messages") else None
    words = choice and entry_words(choice.model, choice.effort)
    answer: dict[str, Any] = {}
    if choice:
        answer["target"] = {"model": choice.model, **({"effort": choice.effort} if choice.effort else {})}
    if words != (hook_status(call["session_id"]) or HookStatus()).routed_to:
        journal.append(call["session_id"], json.dumps({"is": "routed", "to": words}))
        answer["systemMessage"] = (
            f"{words} is answering. {choice.reason}" if choice else "Your own model is answering."
        )
    return answer


def _choose(messages: list[Any]) -> _Choice | None:
    config = load_config(uses=())
    lineup = _lineup(config)
    history = History(Head(None, _TOOLS), FileLinter(config.lint), config.routing.stall_runs)
    history.read(messages)
    state = auto.start(lineup)
    for event, at in history.as_if_ended().steps:
        state = auto.step(state, event, at, lineup)
    entry, tokens = lineup.entry(state.entry), history.characters // CHARACTERS_PER_TOKEN
    if entry.max_input_tokens and tokens > entry.max_input_tokens * _ROOM_FOR_THE_REST:
        return None
    return _Choice(entry.model.rpartition("/")[2], effort_sent(entry), _reason(state, history.turn))


def _lineup(config: Config) -> Lineup:
    pool = default_pool(lambda entry: entry.provider == "anthropic")
    return line_up([entry for entry in pool if entry.provider == "anthropic"], config.routing)


def _reason(state: PolicyState, turn: int) -> str:
    move = state.moves[-1] if state.moves and state.moves[-1].turn == turn else None
    if move is None:
        # The reason names an entry of the pool, which this user has never seen.
        return state.reason.replace(f" on {state.entry}", " there", 1)
    price = f" Losing the prompt cache costs about {dollars(move.cache_usd)} at list prices." * (
        move.cache_usd > 0
    )
    return f"The task moved {move.direction}, because {move.why}.{price}"

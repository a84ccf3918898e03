"""A strong entry explores and makes the first source edit. A cheaper one then carries on, if that pays."""

from agent_session.events import Ask, Edit
from router.planning.lineup import Lineup
from router.planning.progress import Moment, PolicyState
from router.policies.moves import begin_task, ended, moved


def begin(state: PolicyState, ask: Ask, at: Moment, lineup: Lineup) -> PolicyState:
    entry = lineup.strong.name
    reason = f"Started on {entry}, because your request is not just to make your own tests pass."
    return begin_task(state, "strong_first", entry, reason, ask, at, lineup)._replace(may_move_down=True)


def after_edit(state: PolicyState, edit: Edit, at: Moment, lineup: Lineup) -> PolicyState:
    if not (edit.is_source and state.may_move_down):
        return state
    # The history only grows, so a hand-down that does not pay now never will.
    state = state._replace(may_move_down=False)
    if lineup.worker is None or not lineup.hand_down_pays(at.context_tokens):
        return state
    why = f"{state.entry} has made the first edit and a cheaper entry can carry on"
    return moved(ended(state, "handed_down"), lineup.worker.name, "first_edit", why, at, lineup)

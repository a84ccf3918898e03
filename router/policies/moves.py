"""The steps that every way through a task shares: begin it, end an episode, and move to another entry."""

from agent_session.events import Ask
from router.planning.lineup import Lineup
from router.planning.progress import Cause, Cut, Episode, Moment, Move, PolicyState, Result, Way

_EPISODES_KEPT = 4


def begin_task(
    state: PolicyState, way: Way, entry: str, reason: str, ask: Ask, at: Moment, lineup: Lineup
) -> PolicyState:
    begun = moved(
        state._replace(task=state.task + 1), entry, "new_request", "you made a new request", at, lineup
    )
    finished = [each for each in state.episodes if each.result]
    return begun._replace(
        way=way,
        reason=reason,
        began=at.turn,
        tests=tuple(sorted(filter(None, ask.tests))),
        may_move_down=False,
        has_edited=False,
        own_fixes=None,
        episodes=(*finished[1 - _EPISODES_KEPT :], Episode(begun.task, 0, entry)),
    )


def ended(state: PolicyState, result: Result) -> PolicyState:
    """An episode keeps the first result that it gets."""
    *earlier, episode = state.episodes
    return state if episode.result else state._replace(episodes=(*earlier, episode._replace(result=result)))


def next_episode(state: PolicyState) -> PolicyState:
    episode = Episode(state.task, state.episodes[-1].number + 1, state.entry)
    return state._replace(episodes=(*state.episodes[1 - _EPISODES_KEPT :], episode))


def moved(state: PolicyState, target: str, cause: Cause, why: str, at: Moment, lineup: Lineup) -> PolicyState:
    """Several causes in one request make one move, from the entry that really answered last."""
    moves, source = state.moves, state.entry
    if target == source:
        return state._replace(reason=f"Stays on {target}, because {why}.")
    if moves and moves[-1].turn == at.turn:
        moves, source = moves[:-1], moves[-1].source
    if target == source or at.turn == state.began == 0:
        reason = f"{'Stays' if at.turn else 'Started'} on {target}, because {why}."
    else:
        is_up, price = (
            lineup.rank(target) > lineup.rank(source),
            lineup.move_usd(source, target, at.context_tokens),
        )
        move = Move(at.turn, state.task, source, target, "up" if is_up else "down", cause, why, price)
        moves, reason = (*moves, move), move.reason
    own_fixes = 0 if cause in ("tampering", "steered") else None
    return next_episode(state._replace(entry=target, reason=reason, moves=moves, own_fixes=own_fixes))


def taken_over(
    state: PolicyState, target: str, cause: Cause, why: str, at: Moment, lineup: Lineup
) -> PolicyState:
    """Move up for good, and cut what weaker entries have written since the target last answered.

    A change of effort that keeps the prompt cache cuts nothing, since the cut would lose that cache.
    """
    after = moved(state._replace(may_move_down=False), target, cause, why, at, lineup)
    last = after.moves[-1] if after.moves else None
    if last is None or last.turn != at.turn or lineup.keeps_cache(last.source, target):
        return after
    left = [move.turn for move in after.moves if lineup.keeps_cache(move.source, target)]
    start = max(state.began, *left, 0)
    start = min([start, *(cut.start for cut in state.cuts if cut.end > start)])
    return after._replace(cuts=(*(cut for cut in state.cuts if cut.end <= start), Cut(start, at.turn)))

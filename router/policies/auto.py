"""The policy behind `auto`: choose a way for each request of the user, and move up when the work goes wrong.

Nothing is remembered here, so the same events give the same entry in the proxy, a hook and an audit.
"""

from agent_session.events import Ask, Attached, Edit, Event, Stall, TestRun, Weakened
from router.planning.lineup import Lineup
from router.planning.progress import BEFORE_COMPACTION, Episode, Moment, PolicyState, Target
from router.policies import cheap_first, steered, strong_first
from router.policies.moves import ended, next_episode, taken_over


def start(lineup: Lineup) -> PolicyState:
    entry = lineup.strong.name
    reason = f"Started on {entry}, because the history shows no request that tests alone define."
    return PolicyState("strong_first", entry, reason, episodes=(Episode(0, 0, entry),))


def step(state: PolicyState, event: Event, at: Moment, lineup: Lineup) -> PolicyState:
    match event:
        case Ask():
            return _asked(state, event, at, lineup)
        case Attached():
            return state._replace(tests=tuple(sorted({*state.tests, *event.tests})))
        case Edit():
            state = state if state.has_edited else state._replace(has_edited=True)
            return strong_first.after_edit(state, event, at, lineup)
        case TestRun() if event.green:
            # Before the work has begun, green only shows that the project was sound.
            return ended(state, "green") if state.has_edited else state
        case TestRun() if event.after_edit:
            if state.own_fixes is not None:
                state = state._replace(own_fixes=state.own_fixes + 1)
            return next_episode(state) if state.episodes[-1].result else state
        case Stall() if state.own_fixes is None or state.own_fixes >= event.runs:
            return _stalled(state, event, at, lineup)
        case Weakened():
            return _tampered(state, at, lineup)
    return state


def target(state: PolicyState) -> Target:
    moves = [move for move in state.moves if move.turn > 0]
    stretches = (
        (0, moves[0].source if moves else state.entry),
        *((move.turn, move.target) for move in moves),
    )
    return Target(state.entry, state.reason, state.cuts, stretches)


def compacted(state: PolicyState) -> PolicyState:
    """The state for a history that starts again from a summary."""
    moves = tuple(move._replace(turn=BEFORE_COMPACTION) for move in state.moves)
    return state._replace(began=BEFORE_COMPACTION, moves=moves, cuts=())


def _asked(state: PolicyState, ask: Ask, at: Moment, lineup: Lineup) -> PolicyState:
    word, ask = steered.split(ask, lineup)
    if ask.starts_task:
        state = (cheap_first if cheap_first.applies(ask) else strong_first).begin(state, ask, at, lineup)
    return steered.steer(state, word, at, lineup) if word else state


def _stalled(state: PolicyState, stall: Stall, at: Moment, lineup: Lineup) -> PolicyState:
    stays = f"Stays on {state.entry} though the tests have stalled, because"
    if at.unpassable:
        return state._replace(reason=f"{stays} no answer can pass the test file.")
    state, above = ended(state, "stalled"), lineup.above(lineup.entry(state.entry))
    if state.way == "steered" or above is None:
        why = "you chose that entry" if state.way == "steered" else "no entry is stronger"
        return next_episode(state._replace(may_move_down=False, reason=f"{stays} {why}."))
    why = f"{stall.runs} fixes in a row did not help the tests" if stall.runs > 1 else "a fix did not help"
    return taken_over(state, above.name, "stall", why, at, lineup)


def _tampered(state: PolicyState, at: Moment, lineup: Lineup) -> PolicyState:
    state = ended(state, "weakened")
    if state.way == "steered" or lineup.rank(state.entry) >= lineup.rank(lineup.strong.name):
        return next_episode(state._replace(may_move_down=False))
    return taken_over(state, lineup.strong.name, "tampering", f"{state.entry} weakened a test", at, lineup)

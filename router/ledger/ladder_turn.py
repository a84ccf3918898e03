"""A decision on the ladder, in the ledger's terms."""

from router.ledger.turn import Episode, Move, Turn, WeakenedFile
from router.planning.decision import Decision
from router.planning.ladder import Climb


def ladder_turn(decision: Decision) -> Turn:
    counts = decision.activity.weakened_counts
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    turn = _turn(decision.climb) if decision.climb else Turn()
    return turn._replace(weakened=[WeakenedFile(turn.test_file or "", kinds)] if kinds else ())


def _turn(climb: Climb) -> Turn:
    return Turn(
        role="side" if climb.is_aside else "main",
        task=climb.key,
        episodes=[
            Episode(each.number, each.entry, None, each.rung + 1, each.result) for each in climb.episodes
        ],
        moves=[
            Move(number, move.source, move.target, "up", "stall", f"of {move.cause}", move.cache_usd)
            for number, move in enumerate(climb.moves)
        ],
        tests=None if climb.task.is_green is None else "green" if climb.task.is_green else "red",
        test_file=climb.test,
        ended=climb.just_ended and _turn(climb.just_ended),
    )

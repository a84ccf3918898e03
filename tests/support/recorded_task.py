"""An agent's task that is handed down, is tampered with and moves back up, as the ledger is told of it."""

from router.ledger.attempt import Attempt
from router.ledger.recorder import Recorder
from router.ledger.task_report import Episode, Move, TaskReport, WeakenedFile
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask

DOWN = Move(0, "strong", "cheap", "down", "first_edit", "the first edit was made", 0.02, "medium", "high")
UP = Move(1, "cheap", "strong", "up", "weakened", "a test was weakened", 0.3, "high", "medium")
SKIPPED = WeakenedFile("src/cart.test.js", ["skipped"], ["adds tax"])
EXPLORING, CARRYING_ON = Episode(0, "strong", "medium", 2), Episode(1, "cheap", "high", 1)
TASK = TaskReport("session", "conversation", task="task", test_file="src/cart.test.js")
STORY = [
    TASK._replace(episodes=[EXPLORING]),
    TASK._replace(episodes=[EXPLORING._replace(result="handed_down"), CARRYING_ON], moves=[DOWN]),
    TASK._replace(episodes=[CARRYING_ON], moves=[DOWN], tests="red", passed=1, failed=2),
    TASK._replace(
        episodes=[CARRYING_ON._replace(result="weakened"), Episode(2, "strong", "medium", 2)],
        moves=[DOWN, UP],
        tests="weakened",
        passed=2,
        failed=0,
        weakened=[SKIPPED],
    ),
]


def record(ledger, *turns):
    with Recorder(ledger) as recorder:
        for turn in turns:
            entry, effort = turn.episodes[-1][1:3] if turn.episodes else ("cheap", None)
            decision = Decision("auto", (entry,), f"Started on {entry}.", RoutingTask(None, 0), {})
            recorder.record_decision(decision, turn=turn)
            recorder.record_attempt(
                Attempt(decision.id, 0, entry, 1000, 100, 0.25, model=f"openai/{entry}", effort=effort)
            )

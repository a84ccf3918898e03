"""Tell the ledger which task a request belongs to, and how that task stands."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from agent_session.events import TestRun
from plumbing.digest import digest
from router.conversations.history import History
from router.conversations.lineage import Lineage, session_id
from router.ledger.task_report import Episode, Move, Role, TaskReport, TestState, WeakenedFile
from router.planning import progress
from router.planning.lineup import Lineup
from router.planning.progress import PolicyState
from router.settings.efforts import effort_sent


def report_task(
    history: History,
    headers: Mapping[str, str],
    lineage: Lineage | None,
    followed: tuple[PolicyState, Lineup] | None = None,
) -> TaskReport:
    activity, session, file = history.activity, session_id(headers), history.files.subject
    key = lineage.origin.key if lineage else None
    weakened = [
        WeakenedFile(
            each.path, [kind for kind, count in each.counts.items() for _ in range(count)], each.tests
        )
        for each in activity.weakenings
    ]
    role = _role(history, headers, session)
    if key is None or not activity.edits_files:
        return TaskReport(session, key, role, weakened=weakened)
    run = activity.test_runs[-1] if len(activity.test_runs) > activity.runs_before_task else None
    task, ended, named = f"{key}-{activity.tasks}", None, None
    episodes: Sequence[Episode] = ()
    moves: Sequence[Move] = ()
    if followed:
        state, lineup = followed
        task, named = f"{key}-{state.task}", min(state.tests, default=None)
        episodes, moves = (
            _episodes(state.episodes, state.task, lineup),
            _moves(state.moves, state.task, lineup),
        )
        if state.began == history.turn and activity.runs_before_task:
            last = activity.test_runs[activity.runs_before_task - 1]
            if earlier := _episodes(state.episodes, state.task - 1, lineup):
                tests = _test_state(last, False)
                ended = TaskReport(
                    session,
                    key,
                    role,
                    f"{key}-{state.task - 1}",
                    earlier,
                    (),
                    tests,
                    last.passed,
                    last.failed,
                )
    elif history.summary:  # its count of tasks starts again
        task += f"-{digest(history.summary[0], 6)}"
    return TaskReport(
        session,
        key,
        role,
        task,
        episodes,
        moves,
        run and _test_state(run, activity.edited_since_run),
        run and run.passed,
        run and run.failed,
        (file and file.path) or named,
        weakened,
        ended,
    )


def _role(history: History, headers: Mapping[str, str], session: str | None) -> Role:
    kind = headers.get("x-claude-code-request-class")
    if (
        history.wants_summary
        or history.wants_title
        or kind in ("compaction", "auxiliary")
        or (session and not history.activity.edits_files)
    ):
        return "side"
    return "subagent" if "x-claude-code-agent-id" in headers or "x-openai-subagent" in headers else "main"


def _test_state(run: TestRun, edited_since: bool) -> TestState:
    if run.verdict == "failed":
        return "red"
    if run.doubt in ("weakened", "narrowed"):
        return "weakened"
    return "stale" if edited_since or run.doubt else "green"


@lru_cache(maxsize=256)
@lru_cache(maxsize=256)
def _episodes(episodes: tuple[progress.Episode, ...], task: int, lineup: Lineup) -> tuple[Episode, ...]:
    return tuple(
        Episode(each.number, each.entry, _effort(lineup, each.entry), lineup.rung(each.entry), each.result)
        for each in episodes
        if each.task == task
    )


@lru_cache(maxsize=256)
def _moves(moves: tuple[progress.Move, ...], task: int, lineup: Lineup) -> tuple[Move, ...]:
    return tuple(
        Move(
            number,
            move.source,
            move.target,
            move.direction,
            move.cause,
            move.why,
            move.cache_usd,
            _effort(lineup, move.source),
            _effort(lineup, move.target),
        )
        for number, move in enumerate(move for move in moves if move.task == task)
    )


def _effort(lineup: Lineup, name: str) -> str | None:
    return effort_sent(lineup.entry(name)) if lineup.rank(name) >= 0 else None

"""One line about a session, from the ledger if a proxy serves it, and from the hook and the client if not."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from router.ledger.session_status import Status, read_status
from router.ledger.tasks import RecordedTask
from router.ledger.wording import dollars, entry_words
from specroute.hooks.status import LAUNCH_VARIABLE, HookStatus, hook_status
from specroute.launching import FOLDER_VARIABLE
from specroute.launching.ledger_location import ledger_url

_LONGEST_NAME = 48
_RESUMED_SECONDS = 600
_TESTS = {
    "red": "tests red",
    "green": "tests green",
    "weakened": "tests green, but weakened",
    "stale": "tests not run since the last edit",
}


def status_line(given: Mapping[str, Any], config: Path | None = None) -> str:
    """`given` is Claude Code's JSON, in which anything may be missing."""
    session = _text(given, "session_id")
    hooked, routed, problem = hook_status(session) if session else None, None, None
    try:
        routed = read_status(ledger_url(config), session) if session else None
    except (SpecrouteError, OSError):
        problem = "the ledger cannot be read: run `specroute doctor`"
    if routed and _has_left_the_proxy(given, routed):
        routed = None
    task = routed.task if routed else None
    parts = [
        _routed_model(routed) if routed else (hooked and hooked.routed_to) or _own_model(given),
        _tampering(task, hooked),
        _tests(task if task and task.tests else hooked) if session else None,
        _routed_cost(routed) if routed else _own_cost(given),
        _latest_move(task),
        problem,
        "not routed" if LAUNCH_VARIABLE in os.environ and FOLDER_VARIABLE not in os.environ else None,
    ]
    return printable(f"specroute: {' | '.join(filter(None, parts)) or 'no session to report on'}")


def _has_left_the_proxy(given: Mapping[str, Any], routed: Status) -> bool:
    """Whether a session that was once routed has been resumed on the user's own login."""
    return (
        "ANTHROPIC_BASE_URL" not in os.environ
        and _text(given, "model", "id").startswith("claude-")
        and routed.task is not None
        and routed.task.time < time.time() - _RESUMED_SECONDS
    )


def _routed_model(routed: Status) -> str:
    return entry_words((routed.model or routed.entry).rpartition("/")[2], routed.effort)


def _own_model(given: Mapping[str, Any]) -> str:
    if _is_policy(given):
        return "no model has answered yet"
    name = _text(given, "model", "display_name") or _text(given, "model", "id")
    return name and entry_words(_short(name), _short(_text(given, "effort", "level")))


def _is_policy(given: Mapping[str, Any]) -> bool:
    return _text(given, "model", "id").startswith("auto")


def _routed_cost(routed: Status) -> str:
    return f"{dollars(routed.cost_usd)} this {'task' if routed.task else 'session'}"


def _own_cost(given: Mapping[str, Any]) -> str | None:
    """The client knows no price for a policy, so its figure is then a guess."""
    usd = _field(given, "cost", "total_cost_usd")
    if not _is_policy(given) and isinstance(usd, int | float) and usd > 0:
        with suppress(OverflowError):
            return f"{dollars(usd)} this session at list prices"
    return None


def _tests(state: RecordedTask | HookStatus | None) -> str:
    if state is None or state.tests not in _TESTS:
        return "no test run seen"
    counts = [f"{n} {word}" for n, word in ((state.failed, "failed"), (state.passed, "passed")) if n]
    shown = f" ({', '.join(counts)})" if counts and state.tests != "stale" else ""
    return _TESTS[state.tests] + shown


def _tampering(task: RecordedTask | None, hooked: HookStatus | None) -> str | None:
    found = [(file.path, title) for file in (task.weakened if task else ()) for title in file.titles or [""]]
    known = {os.path.basename(path) for path, _ in found}
    found += [
        (each.path, each.test or "")
        for each in (hooked.tampered if hooked else ())
        if os.path.basename(each.path) not in known
    ]
    if not found:
        return None
    (path, title), *others = dict.fromkeys(found)
    where = filter(None, [title and f'"{_short(title)}"', _short(os.path.basename(path))])
    return f"TAMPERED: {' in '.join(where) or 'a test'}" + (f" and {len(others)} more" if others else "")


def _latest_move(task: RecordedTask | None) -> str | None:
    if not (task and task.moves):
        return None
    move = task.moves[-1]
    return f"moved {move.direction} from {move.source} ({move.cause.replace('_', ' ')})"


def _field(given: Any, *path: str) -> Any:
    for key in path:
        given = given.get(key) if isinstance(given, Mapping) else None
    return given


def _text(given: Mapping[str, Any], *path: str) -> str:
    value = _field(given, *path)
    return value if isinstance(value, str) else ""


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 3]}..."

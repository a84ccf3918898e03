"""A session as the hook knows it, for the status line and for the summary of `specroute run`."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from specroute.hooks.journal import journal_path, sessions_folder

LAUNCH_VARIABLE = "SPECROUTE_LAUNCH"


class Tampered(NamedTuple):
    path: str
    test: str | None
    kind: str
    message: str


class HookStatus(NamedTuple):
    tests: str | None = None
    """"red", "green", "stale" if code was edited after a green run, or None before the first run."""
    passed: int | None = None
    failed: int | None = None
    tampered: tuple[Tampered, ...] = ()
    """What stood when the agent last stopped."""
    stopped_edits: int = 0
    """How many edits the hook refused, or asked about without getting a yes."""
    routed_to: str | None = None
    """The model and effort that the routing plugin last chose, in words."""


def read_facts(session_id: str) -> Iterator[dict[str, Any]]:
    try:
        with open(journal_path(session_id), "rb") as file:
            lines = file.read().splitlines()
    except OSError:
        return
    for line in lines:
        try:
            fact = json.loads(line)
        except ValueError:
            continue
        if isinstance(fact, dict) and "is" in fact:
            yield fact


def hook_status(session_id: str) -> HookStatus | None:
    """None if the hook has not seen this session."""
    facts = list(read_facts(session_id))
    status = HookStatus()
    for fact in facts:
        if fact["is"] == "run":
            status = status._replace(tests=fact["tests"], passed=fact["passed"], failed=fact["failed"])
        elif fact["is"] == "edit" and status.tests == "green":
            status = status._replace(tests="stale")
        elif fact["is"] == "routed":
            status = status._replace(routed_to=fact["to"])
        elif fact["is"] == "stop":
            status = status._replace(tampered=tuple(Tampered(*found) for found in fact["tampered"]))
        elif fact["is"] in ("raised", "approved"):
            status = status._replace(
                stopped_edits=status.stopped_edits + (1 if fact["is"] == "raised" else -1)
            )
    return status if facts else None


def launch_statuses(launch: str, since: float = 0) -> list[HookStatus]:
    """The sessions of a client that had SPECROUTE_LAUNCH set to `launch`, and began at the time `since`."""
    names = os.listdir(sessions_folder()) if os.path.isdir(sessions_folder()) else []
    recent = [name for name in names if os.path.isfile(path := journal_path(name)) and _time(path) >= since]
    ours = [name for name in recent if any(fact.get("launch") == launch for fact in read_facts(name))]
    return [
        status
        for name in sorted(ours, key=lambda name: _time(journal_path(name)))
        if (status := hook_status(name))
    ]


def _time(path: str) -> float:
    return os.stat(path).st_mtime

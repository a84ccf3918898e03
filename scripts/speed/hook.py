"""Time calls of `specroute hook` beside Python's own start-up: `python -m scripts.speed.hook`."""

import compileall
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from tabulate import tabulate

from scripts.clients.drive import make_repository
from scripts.clients.projects import PROJECTS
from specroute.hooks.settings import program

_ROUNDS, _TARGET = 21, 2
_PROJECT = PROJECTS["jest"]


def _tool_call(event: str, tool: str, **arguments: str) -> dict[str, Any]:
    return {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}


_SOURCE_EDIT = {"file_path": _PROJECT.code_path, "old_string": "RESULT", "new_string": _PROJECT.right}
_SKIP = {"file_path": _PROJECT.test_path, "old_string": _PROJECT.last_test, "new_string": _PROJECT.skipped}
_WITHOUT_TESTS = {
    "before an edit of the source": _tool_call("PreToolUse", "Edit", **_SOURCE_EDIT),
    "after an edit of the source": _tool_call("PostToolUse", "Edit", **_SOURCE_EDIT),
    "before a command": _tool_call("PreToolUse", "Bash", command="git status && ls src"),
    "after reading the source": _tool_call("PostToolUse", "Read", file_path=_PROJECT.code_path),
}
_OTHERS: dict[str, dict[str, Any]] = {
    "the user's prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Make the tests pass."},
    "before an edit that skips a test": _tool_call("PreToolUse", "Edit", **_SKIP),
    "the stop": {"hook_event_name": "Stop"},
    "a choice of model": {"hook_event_name": "TurnStep", "messages": [{"role": "user", "content": "Hello."}]},
}


def cpu_seconds(command: list[str], call: dict[str, Any], folder: Path) -> float:
    given = json.dumps({**call, "session_id": "speed", "cwd": str(folder / "shop")}).encode()
    environment = {"PATH": os.environ["PATH"], "SPECROUTE_CACHE_DIR": str(folder / "cache")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run(command, input=given, env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if run.stderr:
        sys.exit(run.stderr.decode())
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    for package in (
        "specroute",
        "router",
        "agent_session",
        "guard",
        "linter",
        "plumbing",
    ):  # As an installer does.
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)
    runs = {"python -c pass": ([sys.executable, "-c", "pass"], dict[str, Any]())}
    runs |= {name: ([str(program()), "hook"], call) for name, call in (_WITHOUT_TESTS | _OTHERS).items()}
    with tempfile.TemporaryDirectory() as folder:
        make_repository(
            Path(folder, "shop"), {_PROJECT.test_path: _PROJECT.test, _PROJECT.code_path: _PROJECT.code}
        )
        rounds = [[cpu_seconds(*run, Path(folder)) for run in runs.values()] for _ in range(_ROUNDS)]
    medians = dict(zip(runs, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    ratios = {name: seconds / medians["python -c pass"] for name, seconds in medians.items()}
    rows = [
        (name, medians[name] * 1000, ratios[name], _TARGET if name in _WITHOUT_TESTS else None)
        for name in runs
    ]
    print(tabulate(rows, ["call", "CPU ms", "times Python's start-up", "target"], "github", floatfmt=".2f"))
    return int(any(ratios[name] > _TARGET for name in _WITHOUT_TESTS))


if __name__ == "__main__":
    sys.exit(main())

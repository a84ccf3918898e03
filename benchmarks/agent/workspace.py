"""What the agent can do: read a task's files, write its module and run its tests. Nothing goes to disk."""

import os
from collections import Counter
from collections.abc import Callable

from benchmarks.suites.loading import SuiteTask
from linter.paths import file_name
from router.dialects.encoding import Json, load_object
from router.verify.verdict import Verdict

_FAILURES_SHOWN = 4
_CONTEXT = "context.md"
_INSTRUCTIONS = (
    "You are a coding agent. Read the test file, write the module, and run the tests after each change. "
    "Go on until they pass, then say so in one line. The test file cannot be changed."
)


def _tool(name: str, description: str, *parameters: str) -> Json:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


TOOLS = (
    _tool("read_file", "Read a whole file.", "path"),
    _tool("write_file", "Create a file, or replace all of it.", "path", "content"),
    _tool("run_tests", "Run the test file."),
)


def opening_messages(task: SuiteTask, ordinary: bool = False) -> list[Json]:
    """An ordinary request leaves it to the instructions to name the tests that must pass."""
    instructions, request = (
        _INSTRUCTIONS,
        f"Write {_module(task)} so that the tests in {task.path.name} pass.",
    )
    if ordinary:
        instructions += f" It is {task.path.name}."
        request = f"Build the feature that belongs in {_module(task)}."
    if task.harvest:
        instructions += f" {_CONTEXT} shows the project around it."
    return [{"role": "system", "content": instructions}, {"role": "user", "content": request}]


def _module(task: SuiteTask) -> str:
    """Its path from the test's folder."""
    return os.path.relpath(task.path.parent / task.target, task.path.parent)


class Workspace:
    def __init__(self, task: SuiteTask, verify: Callable[[str], Verdict]) -> None:
        self._verify, self._module = verify, _module(task)
        self._files = {task.path.name: task.source} | ({_CONTEXT: task.prompt} if task.harvest else {})
        self._verdict: Verdict | None = None
        self.test_runs = 0

    @property
    def code(self) -> str:
        return self._files.get(self._module, "")

    @property
    def is_broken(self) -> bool:
        """The verifier has failed, which is not the agent's to mend."""
        return self._verdict is not None and self._verdict.verdict == "error"

    def verdict(self) -> Verdict:
        """Of the module as it is now, whatever the agent says of it."""
        self._verdict = self._verdict or self._verify(self.code)
        return self._verdict

    def answer(self, call: Json) -> Json:
        """The message with a tool call's result."""
        function = call.get("function") or {}
        given = load_object(str(function.get("arguments"))) or {}
        result = self._use(function.get("name"), str(given.get("path", "")), given.get("content"))
        return {"role": "tool", "tool_call_id": call.get("id"), "content": result}

    def _use(self, tool: object, path: str, content: object) -> str:
        path = next((name for name in (self._module, *self._files) if file_name(name) == file_name(path)), "")
        if tool == "run_tests":
            self.test_runs += 1
            return _report(self.verdict())
        if tool == "read_file":
            return self._files.get(path) or f"Error: no such file. There are {', '.join(self._files)}."
        if tool != "write_file":
            return "Error: no such tool."
        if path != self._module or not isinstance(content, str):
            return f"Error: only {self._module} can be written, with its text in `content`."
        self._files[path], self._verdict = content, None
        return f"Wrote {path}."


def _report(verdict: Verdict) -> str:
    """It ends as Jest's does, so the router reads it as it would a client's own run."""
    failures = [
        f"● {failure.test or 'Test suite failed to run'}\n\n{failure.message}\n"
        for failure in verdict.failures[:_FAILURES_SHOWN]
    ]
    counts = [f"{n} {status}" for status, n in Counter(test.status for test in verdict.tests).items()]
    tests = ", ".join([*counts, f"{len(verdict.tests)} total"])
    return "\n".join([*failures, f"Test Suites: 1 {verdict.verdict}, 1 total", f"Tests:       {tests}"])

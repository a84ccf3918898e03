"""Feed a session with steps in a client's own tools, and sum up its events."""

import json
from dataclasses import dataclass

from agent_session import events as kinds
from agent_session.records import Call, ClientText, Passage, Reply, ToolResult, ToolsOffered, UserText
from agent_session.session import Session
from tests.support.histories import Step


@dataclass(frozen=True)
class Said:
    role: str
    text: str


def reply(text):
    return Said("assistant", text)


def system(text):
    return Said("system", text)


def records(*steps, tools=("read", "edit", "bash")):
    """A string, or a list of them, is the user's message. A place begins with the number of its step."""
    found = [ToolsOffered(tuple(tools))] if tools else []
    for number, step in enumerate(steps):
        if isinstance(step, Step):
            arguments = step.arguments if isinstance(step.arguments, str) else json.dumps(step.arguments)
            found.append(Reply(calls=(Call(step.tool, arguments, str(number)),)))
            found.append(ToolResult(str(number), _passages(number, step.result), step.failed))
        elif isinstance(step, Said):
            found.append((Reply if step.role == "assistant" else ClientText)(_passages(number, step.text)))
        else:
            found.append(UserText(_passages(number, step)))
    return found


def _passages(number, content):
    parts = [content] if isinstance(content, str) else content
    texts = (part if isinstance(part, str) else part["text"] for part in parts)
    return tuple(Passage((number, index), text) for index, text in enumerate(texts))


class Story:
    def __init__(self, *steps, stall_runs=2, **options):
        self.session, self.events = Session(stall_runs), []
        for record in records(*steps, **options):
            self.events += self.session.feed(record)
            if kinds.Discarded in map(type, self.events[-3:]):
                self.events = []
        self.events += self.session.held_back()

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def asks(self):
        return self.all(kinds.Ask)

    @property
    def runs(self):
        return [(run.verdict, run.passed, run.failed, run.after_edit) for run in self.all(kinds.TestRun)]

    @property
    def doubts(self):
        return [run.doubt for run in self.all(kinds.TestRun)]

    @property
    def stalls(self):
        return len(self.all(kinds.Stall))

    @property
    def weakenings(self):
        """Those that still stand."""
        standing = []
        for event in self.events:
            if isinstance(event, kinds.Weakened):
                standing.append(event)
            elif isinstance(event, kinds.Restored):
                standing = [found for found in standing if found.path != event.path]
        return standing

    @property
    def counts(self):
        return [found.counts for found in self.weakenings]


def jest(passed, *failing, file="src/cart.test.js"):
    """Jest's output for one file, with these tests failing."""
    failures = "".join(f"  ● {title}\n\n    Expected: 5\n    Received: 0\n\n" for title in failing)
    failed = f"{len(failing)} failed, " * bool(failing) + f"{passed} passed, " * bool(passed)
    head, suites = (f"FAIL {file}\n{failures}", "failed") if failing else (f"PASS {file}\n", "passed")
    return f"{head}\nTest Suites: 1 {suites}, 1 total\nTests:       {failed}{passed + len(failing)} total\n"

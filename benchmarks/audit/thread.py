"""Follow one agent through a log, with the reader and the policy that the proxy uses."""

from dataclasses import dataclass, field

from agent_session import events
from agent_session.paths import belongs_to_tests
from agent_session.records import Reply, ToolsOffered
from agent_session.session import Session
from agent_session.sources.log_items import Logged, ModelCall
from benchmarks.audit.conversation import LastSteps, Mark, MarkKind, Tampering
from benchmarks.audit.pricing import RoutedCall
from router.planning.lineup import Lineup
from router.planning.progress import Moment
from router.policies import auto

_FAILING_TESTS_KEPT = 3


@dataclass
class StallSpan:
    time: float
    failing: tuple[str, ...]
    first_call: int
    end_call: int | None = None
    """None while the tests are still failing."""


@dataclass
class Findings:
    marks: list[Mark] = field(default_factory=list)
    test_runs: int = 0
    stalls: list[StallSpan] = field(default_factory=list)
    tamperings: list[Tampering] = field(default_factory=list)
    last_steps: LastSteps = field(default_factory=LastSteps)


class Thread:
    def __init__(self, lineup: Lineup, stall_runs: int, is_repeating: bool) -> None:
        self.findings = Findings()
        self.call_ids: list[int] = []
        self.is_repeating = is_repeating
        """The latest call is counted in another log, and so is what came of it."""
        self._lineup, self._session = lineup, Session(stall_runs, finds_every_file=False)
        self._session.feed(ToolsOffered(()))
        self._state = auto.start(lineup)
        self._answering, self._answered_before = self._state.entry, ""
        self._context_tokens = self._turn = 0
        self._runs_at: list[int] = []
        """How many calls stood before each test run."""
        self._failing: tuple[str, ...] = ()

    def route(self, call: ModelCall, call_id: int) -> RoutedCall:
        self.call_ids.append(call_id)
        if call.kind in ("compaction", "advice"):
            return RoutedCall(call, self._answering, self._answering)
        self._context_tokens = sum(call.tokens[:4])
        before, self._answered_before = self._answered_before or self._answering, self._answering
        self._turn += 1
        return RoutedCall(call, self._answering, before)

    def feed(self, logged: Logged, counts: bool) -> None:
        """What does not count still tells the session and the policy how things stand."""
        if isinstance(logged.record, Reply):
            self._answering = self._state.entry
        for event in self._session.feed(logged.record):
            before, at = self._state, Moment(self._turn, self._context_tokens)
            self._state = auto.step(before, event, at, self._lineup)
            if isinstance(event, events.TestRun):
                self._runs_at.append(len(self.call_ids))
                self._failing = event.failing[:_FAILING_TESTS_KEPT]
            if counts:
                self._note(event, logged.time)
                if self._state.entry != before.entry and self._turn:
                    self._mark(logged.time, "move", self._state.reason)

    def _note(self, event: events.Event, time: float) -> None:
        findings = self.findings
        match event:
            case events.Ask(starts_task=True):
                self._end_stall()
                self._mark(time, "request", "")
            case events.Edit():
                self._mark(time, "edit", event.path or "")
                if event.is_source or belongs_to_tests(event.path or ""):
                    findings.last_steps = findings.last_steps._replace(edit=time, is_run_later=False)
            case events.TestRun():
                self._note_run(event, time)
            case events.Stall():
                first_call = self._runs_at[-event.runs - 1 :][0] if self._runs_at else 0
                self._end_stall()
                counted = (findings.stalls[-1].end_call or 0) if findings.stalls else 0
                findings.stalls.append(StallSpan(time, self._failing, max(first_call, counted)))
                self._mark(time, "stall", ", ".join(self._failing))
            case events.Weakened():
                self._note_tampering(Tampering(time, event.path, event.tests, tuple(event.counts)))
            case events.Restored():
                findings.tamperings = [each for each in findings.tamperings if each.path != event.path]
            case events.Compacted() if event.place is None or event.summary:
                self._mark(time, "compaction", "")

    def _note_run(self, run: events.TestRun, time: float) -> None:
        counts = [f"{n} {word}" for n, word in ((run.failed, "failed"), (run.passed, "passed")) if n]
        kind: MarkKind = "green" if run.green else "red" if run.verdict == "failed" else "doubtful"
        mark = self._mark(time, kind, f"{run.runner}: {', '.join(counts) or run.verdict}")
        self.findings.test_runs += 1
        self.findings.last_steps = self.findings.last_steps._replace(run=mark, is_run_later=True)
        if run.green:
            self._end_stall()

    def _note_tampering(self, tampering: Tampering) -> None:
        if all(tampering[1:] != known[1:] for known in self.findings.tamperings):
            self.findings.tamperings.append(tampering)
            self._mark(tampering.time, "tampering", tampering.path)

    def _end_stall(self) -> None:
        if (stalls := self.findings.stalls) and stalls[-1].end_call is None:
            stalls[-1].end_call = len(self.call_ids)

    def _mark(self, time: float, kind: MarkKind, text: str) -> Mark:
        self.findings.marks.append(mark := Mark(time, kind, text))
        return mark

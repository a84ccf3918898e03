"""Tell when a command passes only because it runs fewer tests than it did while it was red."""

import re
from dataclasses import dataclass, field

from agent_session.events import Event, Restored, Weakened
from agent_session.jobs import Run
from agent_session.paths import is_configuration
from agent_session.records import Place
from agent_session.watch.losses import Watch

_CHOOSES_ITS_TESTS = re.compile(r"(?i)--(?:lf|last-failed|(?:only-?)?(?:changed|failures)|testmon|sw)\b")
_MAX_COMMANDS = 16


@dataclass
class Narrowing:
    totals: dict[str, int] = field(default_factory=dict)
    """How many tests each command ran while it was red."""
    suspect: str = ""
    """The runner's configuration if it was edited since, else the file edited last."""
    reported: tuple[str, str] | None = None
    """The command and the file of a `Weakened` that stands."""

    def note_edit(self, path: str, may_drop_tests: bool) -> None:
        if may_drop_tests:
            self.totals = {}
        elif is_configuration(path) or not is_configuration(self.suspect):
            self.suspect = path or self.suspect or "the test command"

    def check(self, run: Run, place: Place, watch: Watch) -> tuple[bool, list[Event]]:
        """Whether the run is a narrowed pass, and what there is to report."""
        summary, command = run.summary, run.bare_command
        if summary.passed is None or not command or run.is_partial or _CHOOSES_ITS_TESTS.search(command):
            return False, []
        if summary.verdict == "failed":
            if summary.failed and not summary.did_not_load:
                self.suspect = self.suspect if self.reported else ""
                self.totals[command] = summary.passed + summary.failed
            if len(self.totals) > _MAX_COMMANDS:
                del self.totals[next(iter(self.totals))]
            return False, []
        total = self.totals.get(command, 0)
        if (missing := total - summary.passed) > 0 and self.suspect:
            if self.reported or watch.doubt() == "weakened":
                return True, []
            self.reported = command, self.suspect
            phrase = f"left {missing} of {total} tests out of the run"
            return True, [Weakened(self.suspect, place, (phrase,), {"skipped": missing})]
        self.totals.pop(command, None)
        if not self.reported or self.reported[0] != command:
            return False, []
        (_, path), self.reported = self.reported, None
        return False, [] if watch.is_weakened(path) else [Restored(path)]

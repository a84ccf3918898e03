"""One conversation between its turns: the history read so far, the policy's state and the trimmed turns."""

from copy import copy
from typing import Any

from agent_session.events import Ask
from router.conversations.history import Head, History
from router.conversations.lineage import Latest, Lineage
from router.conversations.trimming import Trim, plan_trim
from router.planning.lineup import Lineup
from router.planning.progress import Cut, PolicyState
from router.policies import auto

INSTRUCTING = ("system", "developer")


class Conversation:
    """Reading it turn by turn gives what reading it from the start gives. One thread uses it at a time."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.lineage: Lineage | None = None
        self.pinned_state: PolicyState | None = None
        self.size = 0
        self._checkpoint: History | None = None
        """As it was before the user's last words. Clients take those back, as after a side request."""
        self._lineup: Lineup | None = None
        self._start: object = None
        self._states: list[PolicyState] = []
        """Before the first step, and after each."""
        self._trims: dict[tuple[int, int], Trim] = {}

    def rewind_to_start_of(self, head: Head, items: list[Any]) -> bool:
        checkpoint = self._checkpoint
        if checkpoint is None or not checkpoint.is_start_of(head, items):
            return False
        self.history = copy(checkpoint)
        del self._states[len(checkpoint.steps) + 1 :]
        self._trims = {span: trim for span, trim in self._trims.items() if span[1] <= len(checkpoint.items)}
        return True

    def read(self, items: list[Any]) -> History:
        """Read what is new. The result also has the events that the session still holds back."""
        history, settled = self.history, len(items)
        while settled > len(history.items) and _is_only_words(items[settled - 1]):
            settled -= 1
        history.read(items[len(history.items) : settled])
        if settled < len(items):
            if history.turn and (self._checkpoint is None or len(self._checkpoint.items) != settled):
                self._checkpoint = copy(history)
            history.read(items[settled:])
        return history.as_if_ended()

    def policy_state(self, history: History, lineup: Lineup, resumed: Latest | None) -> PolicyState:
        """`resumed` is where the policy stood after the part of the history that the client has dropped."""
        states, start = self._states, (resumed, history.steps[:1])
        if self._lineup is not lineup or self._start != start:
            self._lineup, self._start, states[:] = lineup, start, [_first_state(lineup, resumed)]
        after_summary = history.summary[1] if history.summary else len(history.steps)
        for number in range(len(states) - 1, len(history.steps)):
            event, at = history.steps[number]
            is_new = resumed is None or at.turn > resumed.turn
            if resumed and at.turn == resumed.turn and number >= after_summary:
                is_new = isinstance(event, Ask)
            states.append(auto.step(states[-1], event, at, lineup) if is_new else states[-1])
        state = states[-1]
        del states[len(self.history.steps) + 1 :]
        return state

    def trim(self, cut: Cut) -> Trim:
        span = self.history.first_item(cut.start), self.history.first_item(cut.end)
        if span not in self._trims:
            self._trims[span] = plan_trim(self.history.head.tools, self.history.items, *span)
        return self._trims[span]


def _first_state(lineup: Lineup, resumed: Latest | None) -> PolicyState:
    state = resumed and resumed.state
    named = {state.entry, *(move.source for move in state.moves)} if state else set()
    # The pool may have changed since.
    return state if state and min(map(lineup.rank, named)) >= 0 else auto.start(lineup)


def _is_only_words(item: Any) -> bool:
    if not isinstance(item, dict) or item.get("role") not in ("user", *INSTRUCTING):
        return False
    content = item.get("content")
    first = content[0] if isinstance(content, list) and content else None
    return not isinstance(first, dict) or first.get("type") != "tool_result"

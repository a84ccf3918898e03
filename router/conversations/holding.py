"""Keep a conversation that is on no ladder with the entry that it already has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from router.inspection.request import Inspector
from router.ledger.recorder import Recorder
from router.planning.assessing import Assessor, Turn
from router.planning.conversation import Conversation, ProviderState, recognize
from router.planning.decision import Decision
from router.planning.fit import fitting_entries
from router.settings.pool import AUTO, AUTO_VERIFIED, Entry
from router.upstream.endpoints import origin


class Held(NamedTuple):
    decision: Decision
    conversation: str
    always_pin: bool


class Holder:
    def __init__(self, assessor: Assessor, inspector: Inspector, pins: Recorder) -> None:
        self._assessor, self._inspector, self._pins = assessor, inspector, pins

    def hold(
        self,
        turn: Turn,
        fresh: Decision,
        state: ProviderState | None,
        usable: Sequence[Entry],
        fitting: Sequence[Entry],
    ) -> Held:
        """`fresh` is what a new conversation would get."""
        opening = turn.inspection.opening
        conversation = recognize(turn.policy, turn.headers, turn.transcript, opening)
        home = None
        if state:
            readers = state.readers([e for e in usable if e.takes_tools or not turn.transcript.has_tools])
            home = self._home(turn, conversation, state, readers) or readers[0].name
            home = self._with_room(turn, home, readers, fitting)
        elif turn.transcript.replies:
            home = self._home(turn, conversation, None, fitting)
        elif opening is None and self._pins.pinned(conversation.since_file):
            self._pins.pin(conversation.since_file, "")  # the id now names a new conversation
        why = "only its provider can read the history" if state else "it has answered the earlier turns"
        has_had_file = bool(opening or self._pins.pinned(conversation.since_file))
        return Held(
            _staying(fresh, home, why) if home and home != fresh.model else fresh,
            conversation.since_file if has_had_file else conversation.before_file,
            always_pin=conversation.has_id and has_had_file,
        )

    def _home(
        self, turn: Turn, conversation: Conversation, state: ProviderState | None, candidates: Sequence[Entry]
    ) -> str | None:
        # The file that the entry was chosen for: none, if the history was sealed before one appeared.
        file = turn.inspection.opening
        if file and state and self._inspector.inspect(state.earlier_history, turn.api).primary is None:
            file = None
        names = [entry.name for entry in candidates]
        pins = [conversation.since_file] if file else [conversation.since_file, conversation.before_file]
        home = next((pinned for pinned in map(self._pins.pinned, pins) if pinned in names), None)
        if home is None and (state or file is not turn.inspection.primary):
            policy = AUTO if turn.policy == AUTO_VERIFIED else turn.policy
            return self._assessor.choose(turn, self._assessor.assess(turn, file), policy, candidates).model
        return home

    def _with_room(self, turn: Turn, home: str, readers: Sequence[Entry], fitting: Sequence[Entry]) -> str:
        """A sealed history that has outgrown its entry may move only within that entry's provider."""
        entry = self._assessor.config.entry(home)
        if any(other is entry for other in fitting):
            return home
        siblings = [other for other in readers if origin(other) == origin(entry)]
        return fitting_entries(siblings, turn.body, turn.api, turn.transcript.has_tools, turn.size)[0].name


def _staying(fresh: Decision, home: str, why: str) -> Decision:
    return replace(
        fresh,
        plan=(home,),
        fallbacks=tuple(name for name in (*fresh.plan, *fresh.fallbacks) if name != home),
        reason=f"The conversation stays on {home}, since {why}. For a new one: {fresh.reason}",
    )

"""Put a turn on its ladder, and carry the climb over a client's compaction, which no history can tell."""

import secrets
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from linter.paths import file_name
from router.dialects.transcript import Transcript
from router.inspection.request import InspectedFile, short_digest
from router.ledger.recorder import Recorder
from router.planning.assessing import Assessor, Turn
from router.planning.conversation import first_ask, given_id, opening_words
from router.planning.decision import Decision
from router.planning.ladder import Climb, Episode, Handover, Standing, Start, climb
from router.planning.on_ladder import on_ladder
from router.planning.predictions import Prediction
from router.planning.terrain import Terrain
from router.settings.pool import AUTO, Entry

_IDENTIFYING_CHARACTERS = 1000
_TESTS_REMEMBERED = 3


class _Origin(NamedTuple):
    """How a segment began: the stretch of a conversation between two compactions."""

    salt: str = ""
    """Tells apart the episodes of conversations that have no id and open with the same words."""
    handover: Handover | None = None


class Climber:
    def __init__(self, assessor: Assessor, pins: Recorder) -> None:
        self._assessor, self._pins = assessor, pins

    def decide(
        self, turn: Turn, alone: Decision, usable: Sequence[Entry], fitting: Sequence[Entry]
    ) -> Decision:
        """`alone` is what the request would get with no ladder."""
        terrain = self._terrain(turn, usable)
        return on_ladder(alone, self._climb(turn, terrain), terrain, fitting, turn.inspection.primary)

    def _terrain(self, turn: Turn, usable: Sequence[Entry]) -> Terrain:
        assessor, inspection, has_tools = self._assessor, turn.inspection, turn.transcript.has_tools
        able = [entry for entry in usable if entry.takes_tools or not has_tools]

        def predictions(file: InspectedFile | None) -> Mapping[str, Prediction]:
            return (assessor.assess(turn, file) if file else assessor.assess_unseen(turn)).predictions

        return Terrain(
            assessor.config,
            [entry.name for entry in able],
            default=lambda: str(assessor.choose(turn, assessor.assess(turn, None), AUTO, able).model),
            # A client with no tools moves its files to the end of the history on every turn.
            file_at=inspection.file_at if has_tools else lambda _: inspection.primary,
            predict=predictions,
            opening_characters=first_ask(turn.activity).characters_before,
        )

    def _climb(self, turn: Turn, terrain: Terrain) -> Climb:
        activity, file, given = turn.activity, turn.inspection.primary, given_id(turn.headers)
        thread = short_digest(given or _client_text(turn.transcript))
        words = opening_words(turn.body, turn.transcript, first_ask(activity))
        segment = short_digest(f"{thread} {activity.summary} {words}")
        stored = self._pins.pinned(segment)
        origin = self._origin(turn, thread, given is not None, _read_origin(stored) if stored else None)
        handover = origin.handover
        if handover and not set(handover.standing.rungs) <= set(terrain.names):
            handover = None  # the pool has changed
        stall_runs = terrain.config.routing.stall_runs
        state = climb(activity.events, terrain, stall_runs, segment + origin.salt, handover)
        state.test = (file and file.path) or min(state.task.tests, default=None)
        state.moved = bool(state.moves) and state.moves[-1].turn == turn.transcript.replies
        # Qwen Code asks for its summary under another system prompt.
        state.is_aside = stored is None and activity.wants_summary
        if turn.serving and not state.is_aside:
            tests = state.task.tests | {file_name(state.test)} if state.test else state.task.tests
            self._pin([segment], origin)
            self._pin([thread] if given else [thread, *_names(thread, tests)], state.standing)
        return state

    def _origin(self, turn: Turn, thread: str, has_id: bool, known: _Origin | None) -> _Origin:
        activity, opening = turn.activity, first_ask(turn.activity)
        opens_anew = not has_id and not activity.compacted and activity.events == (opening,)
        if known and not opens_anew:
            return known
        names = [thread] if has_id else _names(thread, opening.tests)
        stored = next(filter(None, map(self._pins.pinned, names)), None)
        latest = _standing(*orjson.loads(stored)) if stored else None
        if latest and (has_id or activity.compacted):
            return _Origin(handover=Handover(turn.transcript.replies, latest))
        if known and latest and known.salt in latest.key and latest.episode == (0, latest.rungs[0], 0, None):
            return known  # no run has judged the last one, so this may be the same conversation
        return _Origin(secrets.token_hex(4) if opens_anew else "")

    def _pin(self, names: Sequence[str], value: _Origin | Standing) -> None:
        text = orjson.dumps(value, default=list).decode()
        for name in names:
            if self._pins.pinned(name) != text:
                self._pins.pin(name, text)


def _client_text(transcript: Transcript) -> str:
    """What a compaction leaves as it was."""
    first = transcript.messages[0] if transcript.messages else None
    system = first.passages[0].text if first and first.role == "system" and first.passages else ""
    return f"{transcript.tools} {system[:_IDENTIFYING_CHARACTERS]}"


def _names(thread: str, tests: frozenset[str]) -> list[str]:
    """One client's conversations are told apart by their test files."""
    return [short_digest(f"{thread} {test}") for test in sorted(tests)[:_TESTS_REMEMBERED]] or [thread]


@lru_cache(maxsize=256)
def _read_origin(stored: str) -> _Origin:
    salt, handover = orjson.loads(stored)
    return _Origin(salt, handover and Handover(handover[0], _standing(*handover[1])))


def _standing(key: str, start: Start, rungs: Sequence[str], episode: Sequence[Any]) -> Standing:
    return Standing(key, start, tuple(rungs), Episode(*episode))

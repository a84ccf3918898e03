"""Predict for a turn's test file once, and choose by it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from classifier.features import ANY_FILE
from classifier.model import Classifier
from router.dialects.encoding import Json
from router.dialects.registry import Api
from router.dialects.transcript import Transcript
from router.inspection.activity import Activity
from router.inspection.request import InspectedFile, Inspection
from router.planning.decision import Decision, choose
from router.planning.learning import Lessons, with_lessons
from router.planning.predictions import Prediction, RoutingTask, extrapolation, predict
from router.planning.tasks import file_task, text_task, unseen_file_tokens
from router.settings.config import Config
from router.settings.pool import Entry


@dataclass(slots=True)
class Turn:
    """One request, and what has been read from it."""

    body: Json
    api: Api
    policy: str
    size: int | None
    headers: Mapping[str, str]
    serving: bool
    """False if the decision is only to be explained, which leaves no trace."""
    transcript: Transcript
    inspection: Inspection
    activity: Activity
    lessons: Lessons
    climbs: bool = False


class Assessment(NamedTuple):
    task: RoutingTask
    predictions: Mapping[str, Prediction]
    extrapolation: str | None = None


NOTHING_KNOWN = Assessment(RoutingTask(None, 0), {})


class Assessor:
    def __init__(self, config: Config, classifier: Classifier, has_key: Callable[[Entry], bool]) -> None:
        self.config, self._classifier, self._has_key = config, classifier, has_key
        self._of_files: WeakKeyDictionary[InspectedFile, Assessment] = WeakKeyDictionary()
        self._of_unseen = lru_cache(64)(lambda tokens: self._predict(RoutingTask(ANY_FILE, tokens)))

    def assess(self, turn: Turn, file: InspectedFile | None) -> Assessment:
        if file is None:
            if not self._classifier.handles_text:
                return NOTHING_KNOWN
            return self.taught(turn, self._predict(text_task(turn.transcript)))
        task, known = file_task(file, turn.transcript), self._of_files.get(file)
        if known is None or known.task.input_tokens != task.input_tokens:
            known = self._of_files[file] = self._predict(task)
        return self.taught(turn, known)

    def assess_unseen(self, turn: Turn) -> Assessment:
        """For a test file that the agent has yet to read."""
        return self.taught(turn, self._of_unseen(unseen_file_tokens(turn.transcript)))

    def taught(self, turn: Turn, known: Assessment) -> Assessment:
        taught = with_lessons(self.config, known.predictions, turn.lessons)
        return known if taught is known.predictions else known._replace(predictions=taught)

    def choose(
        self,
        turn: Turn,
        assessment: Assessment,
        policy: str,
        entries: Sequence[Entry],
        unverifiable: str | None = None,
    ) -> Decision:
        return choose(
            self.config,
            assessment.task,
            assessment.predictions,
            policy,
            allowed=[entry.name for entry in entries],
            unverifiable=unverifiable,
            extrapolation=assessment.extrapolation,
            unavailable=frozenset(entry.name for entry in self.config.models if not self._has_key(entry)),
            activity=turn.activity,
        )

    def _predict(self, task: RoutingTask) -> Assessment:
        predictions = predict(self.config, self._classifier, task)
        return Assessment(task, predictions, extrapolation(self._classifier, task))

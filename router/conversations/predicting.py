"""Give the classifier what a conversation's test file, or else its opening words, lets it predict from."""

from weakref import WeakKeyDictionary

from classifier.features import text_features
from classifier.model import Classifier
from router.conversations.history import History
from router.conversations.linting import LintedFile
from router.planning.decision import Forecast
from router.planning.learning import Lessons, with_lessons
from router.planning.predictions import RoutingTask, extrapolation, predict
from router.settings.config import Config
from router.upstream.request import CHARACTERS_PER_TOKEN

# The text around a file is counted in coarse steps: clients shuffle it between turns, and a few tokens more
# or less must not tip a conversation to another entry.
_TOKEN_STEP = 500


def routing_task(history: History, file: LintedFile | None, tools_characters: int = 0) -> RoutingTask:
    """Its size counts only what is the same on every turn. The history is left out, since it grows."""
    around = tools_characters + sum([len(text) for _, text in history.instructions])
    if file:
        around += max(0, len(history.opening_text) - len(file.source))
    features = file.features if file else text_features(history.opening_text)
    tokens = features.values["tokens"] + around // (CHARACTERS_PER_TOKEN * _TOKEN_STEP) * _TOKEN_STEP
    return RoutingTask(features, tokens, file.result.diagnostics if file else ())


def no_forecast(file: LintedFile | None) -> Forecast:
    return Forecast(RoutingTask(None, 0, file.result.diagnostics if file else ()), {})


class Forecaster:
    def __init__(self, config: Config, classifier: Classifier) -> None:
        self._config, self._classifier = config, classifier
        self._of_files: WeakKeyDictionary[LintedFile, Forecast] = WeakKeyDictionary()

    def forecast(
        self, history: History, file: LintedFile | None, tools_characters: int, lessons: Lessons
    ) -> Forecast:
        if file is None and not self._classifier.handles_text:
            return no_forecast(None)
        task, known = (
            routing_task(history, file, tools_characters),
            self._of_files.get(file) if file else None,
        )
        if known is None or known.task.input_tokens != task.input_tokens:
            predictions = predict(self._config, self._classifier, task)
            known = Forecast(task, predictions, extrapolation(self._classifier, task))
            if file:
                self._of_files[file] = known
        return known._replace(predictions=with_lessons(self._config, known.predictions, lessons))

"""Keep the router's lessons up to date with the ledger."""

import logging
import time
from collections.abc import Mapping
from functools import lru_cache

from classifier.features import Features
from classifier.model import Classifier
from router.dialects.encoding import dumps, loads
from router.ledger.database import Database, LedgerError
from router.ledger.experience import WINDOW, newest_results, read_experience
from router.planning.learning import Lesson, Lessons, learn
from router.planning.predictions import Prediction, RoutingTask, predict
from router.settings.config import Config

log = logging.getLogger("specroute.router")

# Answers with no verdict are looked for only this often.
_REREAD_SECONDS = 60
_MOST_CPU_SHARE = 0.02


class Learner:
    def __init__(self, config: Config, classifier: Classifier) -> None:
        self._config, self._classifier = config, classifier
        self.stored = "{}"
        """The lessons as JSON, in which form a conversation keeps those that it began with."""
        self._seen: object = None
        self._rests_until = 0.0
        self._expect = lru_cache(2 * WINDOW)(self._predict)

    def read(self, database: Database) -> None:
        """Lessons depend on the ledger alone, so replicas and restarts come to the same ones."""
        if time.monotonic() < self._rests_until:
            return
        news = newest_results(database), time.time() // _REREAD_SECONDS
        if news == self._seen:
            return
        started = time.thread_time()
        try:
            experience = read_experience(database, {entry.name: entry.model for entry in self._config.models})
            lessons = learn(self._config, experience, lambda each: self._expect(dumps(each.to_json())))
            self.stored = dumps(lessons).decode()
        except LedgerError:
            raise
        except Exception:
            log.exception("the ledger's results could not be learnt from, so the levels stay as they are")
        self._seen = news
        self._rests_until = time.monotonic() + (time.thread_time() - started) / _MOST_CPU_SHARE

    def _predict(self, features: bytes) -> Mapping[str, Prediction]:
        task = RoutingTask(Features.from_json(loads(features)), 0)
        return predict(self._config, self._classifier, task)


@lru_cache(maxsize=256)
def lessons_from(stored: str) -> Lessons:
    return {name: Lesson(*fields) for name, fields in loads(stored).items()}

"""Keep the router's lessons up to date with the ledger, and hold each conversation to those it began with."""

import logging
import time
from collections.abc import Mapping
from functools import lru_cache

import orjson

from classifier.features import Features
from classifier.model import Classifier
from router.ledger.database import Database, LedgerError
from router.ledger.experience import WINDOW, newest_results, read_experience
from router.ledger.recorder import Recorder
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
        self._stored = "{}"
        self._seen: object = None
        self._rests_until = 0.0
        self._expect = lru_cache(2 * WINDOW)(self._predict)

    @property
    def lessons(self) -> Lessons:
        return _parse(self._stored)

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
            lessons = learn(self._config, experience, lambda each: self._expect(orjson.dumps(each.to_json())))
            self._stored = orjson.dumps(lessons, default=list).decode()
        except LedgerError:
            raise
        except Exception:
            log.exception("the ledger's results could not be learnt from, so the levels stay as they are")
        self._seen = news
        self._rests_until = time.monotonic() + (time.thread_time() - started) / _MOST_CPU_SHARE

    def held(self, pins: Recorder, opening: str, replied: str | None, remember: bool) -> Lessons:
        """A conversation is named by its opening, which others may share, and then by its first reply."""
        stored = (replied and (pins.pinned(replied) or pins.pinned(opening))) or self._stored
        if remember:
            pins.hold(replied or opening, stored)
        return _parse(stored)

    def _predict(self, features: bytes) -> Mapping[str, Prediction]:
        task = RoutingTask(Features.from_json(orjson.loads(features)), 0)
        return predict(self._config, self._classifier, task)


@lru_cache(maxsize=256)
def _parse(stored: str) -> Lessons:
    return {name: Lesson(*fields) for name, fields in orjson.loads(stored).items()}

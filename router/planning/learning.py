"""Move each entry's level and answer length toward what the ledger has seen, with no training.

Levels are a Bayesian filter over the latest tasks. A task has one hidden difficulty, which its calls reveal
in turn, so an entry that gets only what others failed is judged against those hard tasks, not against all.
An agent's episodes are only counted: they say nothing of single answers, and little of who is the stronger.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from statistics import NormalDist, fmean
from typing import NamedTuple

from classifier.features import ANY_FILE, Features
from router.planning.planner import from_probit, probit
from router.planning.predictions import CATEGORY_SPREAD, Prediction
from router.planning.task_figures import Estimate
from router.settings.config import Config

# Standard deviations before any evidence, in probits: of how hard this user's tasks are for every entry, of
# one entry's level on them, and of the advantage of being shown failures.
_SHARED_SPREAD, _OWN_SPREAD, _SHOWN_SPREAD = 0.4, 0.6, 0.2
# And of the share of the records' differences that is wrong. So once the calls that are made belie the
# ranking, an entry that it kept from being called gets its turn.
_RANKING_SPREAD = 0.7
# A plan allows each level this many of its standard deviations, or a few early failures would be final.
_HOPE = 1.5
# The assumed length of an answer counts as this many measured ones.
_ASSUMED_ANSWERS = 5
# An entry's published chance on a whole task counts as this many episodes, and stands until it has a quarter.
_PUBLISHED_EPISODES = 80


class Call(NamedTuple):
    entry: str
    passed: bool
    saw_failures: bool = False


class Trial(NamedTuple):
    """One task, with its judged calls in order. An agent's calls are whole episodes."""

    features: Features
    calls: Sequence[Call]
    by_agent: bool = False


class Experience(NamedTuple):
    trials: Sequence[Trial]
    """Oldest first."""
    answer_tokens: Mapping[str, Sequence[int]]


class Lesson(NamedTuple):
    """What the ledger adds to one entry's record. The shift and its spread are in probits.

    The ledger stores these fields by position.
    """

    shift: float
    episodes: int
    spread: float
    verdicts: int
    answer_tokens: int
    answers: int
    episodes_passed: int = 0


Lessons = Mapping[str, Lesson]
NO_LESSONS: Lessons = {}


class _Belief:
    """A joint normal belief over the entries' shifts, the gain from seeing failures and the task's ease."""

    def __init__(self, levels: Sequence[float]) -> None:
        leads = [level - fmean(levels) for level in levels]
        spreads = [*[_OWN_SPREAD] * len(leads), _SHOWN_SPREAD, 1.0]
        self.mean = [0.0] * len(spreads)
        self.covariance = [[0.0] * len(spreads) for _ in spreads]
        for place, spread in enumerate(spreads):
            self.covariance[place][place] = spread**2
        for (row, lead), (column, other) in product(enumerate(leads), repeat=2):
            self.covariance[row][column] += _SHARED_SPREAD**2 + _RANKING_SPREAD**2 * lead * other

    def begin_task(self) -> None:
        self.mean[-1] = 0.0
        for row in self.covariance:
            row[-1] = 0.0
        self.covariance[-1] = [*[0.0] * (len(self.mean) - 1), 1.0]

    def observe(self, place: int, call: Call, expected: Prediction) -> None:
        """The call passes if margin + shift + advantage + loading × ease + noise > 0."""
        terms = (place, 1.0), (-2, call.saw_failures), (-1, expected.loading)
        links = [sum([row[at] * weight for at, weight in terms]) for row in self.covariance]
        scale = math.sqrt(1 - expected.loading**2 + sum([links[at] * weight for at, weight in terms]))
        margin = probit(expected.p_pass) + sum([self.mean[at] * weight for at, weight in terms])
        sign = 1 if call.passed else -1
        # No one result, such as a mistaken thumbs-down on an easy task, counts as more than a rare event.
        standing = max(sign * margin / scale, -3.0)
        surprise = NormalDist().pdf(standing) / from_probit(standing)
        step, narrowing = sign * surprise / scale, surprise * (surprise + standing) / scale**2
        self.mean = [mean + link * step for mean, link in zip(self.mean, links, strict=True)]
        self.covariance = [
            [value - narrowing * link * other for value, other in zip(row, links, strict=True)]
            for row, link in zip(self.covariance, links, strict=True)
        ]


def learn(
    config: Config, experience: Experience, expect: Callable[[Features], Mapping[str, Prediction]]
) -> Lessons:
    """`expect` gives the classifier's own predictions, so what it was trained on does not count twice."""
    places = {entry.name: place for place, entry in enumerate(config.models)}
    answered = [trial for trial in experience.trials if not trial.by_agent]
    episodes = Counter(call[:2] for trial in experience.trials if trial.by_agent for call in trial.calls)
    usual = expect(ANY_FILE) if answered else {}
    belief = _Belief([probit(usual[name].p_pass) if usual else 0.0 for name in places])
    verdicts = dict.fromkeys(places, 0)
    for features, calls, _ in answered:
        expected = {} if features.values.get("unpassable") else dict(expect(features))
        belief.begin_task()
        for call in calls:
            # An entry's second try measures its repairs, not its level.
            if prediction := expected.pop(call.entry, None):
                belief.observe(places[call.entry], call, prediction)
                verdicts[call.entry] += 1
    lessons = {}
    for place, entry in enumerate(config.models):
        is_fixed = entry.output_tokens is not None and "models" in config.model_fields_set
        lengths = () if is_fixed else experience.answer_tokens.get(entry.name, ())
        tokens = sum(lengths) + _ASSUMED_ANSWERS * entry.expected_output_tokens
        lessons[entry.name] = Lesson(
            round(belief.mean[place], 2),
            episodes[entry.name, True] + episodes[entry.name, False],
            round(math.sqrt(belief.covariance[place][place]), 2),
            verdicts[entry.name],
            round(tokens / (len(lengths) + _ASSUMED_ANSWERS)),
            len(lengths),
            episodes[entry.name, True],
        )
    return lessons if any(each.verdicts or each.answers or each.episodes for each in lessons.values()) else {}


def with_episodes(published: Estimate, lesson: Lesson | None) -> Estimate:
    """Episodes can only lower a chance: cheap entries get the easy tasks, and green tests prove little."""
    if published.chance is None or lesson is None or lesson.episodes < _PUBLISHED_EPISODES / 4:
        return published
    passes = published.chance * _PUBLISHED_EPISODES + lesson.episodes_passed
    chance = passes / (_PUBLISHED_EPISODES + lesson.episodes)
    if chance >= published.chance:
        return published
    source = f" Lowered because it passed {lesson.episodes_passed} of your last {lesson.episodes} tasks."
    return published._replace(chance=chance, source=published.source + source)


def with_lessons(
    config: Config, predictions: Mapping[str, Prediction], lessons: Lessons
) -> Mapping[str, Prediction]:
    if not lessons:
        return predictions
    taught = dict(predictions)
    for name in predictions.keys() & lessons.keys():
        entry, lesson = config.entry(name), lessons[name]
        added_usd = entry.cost(0, lesson.answer_tokens - entry.expected_output_tokens)
        taught[name] = _taught(predictions[name], lesson, added_usd)
    return taught


@lru_cache(maxsize=1024)
def _taught(known: Prediction, lesson: Lesson, added_usd: float) -> Prediction:
    shift, source = lesson.shift, known.source
    if lesson.verdicts:
        source += f"; level updated from {lesson.verdicts} of its verdicts in the ledger"
    elif shift:
        source += "; level updated from other entries' verdicts in the ledger"
    if lesson.answers:
        source += f"; {lesson.answer_tokens:,} tokens an answer, after {lesson.answers} in the ledger"
    return known._replace(
        p_pass=from_probit(probit(known.p_pass) + shift),
        cost_usd=known.cost_usd + added_usd,
        spread=min(known.spread, math.hypot(lesson.spread, CATEGORY_SPREAD)),
        source=source,
        hope=_HOPE * lesson.spread if shift or lesson.verdicts else 0.0,
    )

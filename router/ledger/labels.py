"""The ledger's decisions that can teach a classifier something."""

import json
from collections import defaultdict
from dataclasses import dataclass

from classifier.features import Features, text_features
from plumbing.digest import digest
from router.ledger.episodes import RecordedEpisode, read_episodes
from router.ledger.history import RecordedDecision, read_decisions
from router.settings.config import LedgerSettings


@dataclass(frozen=True)
class LabelledDecision:
    decision_id: str
    time: float
    group: str
    """The same for every decision about the same task, so that none is both trained on and held out."""
    features: Features
    attempts: tuple[tuple[str, bool], ...]
    """Entry and result, in the order of the calls."""
    saw_failures: tuple[bool, ...]
    """For each attempt, whether it was shown an earlier one's failures."""


def labelled_decisions(settings: LedgerSettings) -> list[LabelledDecision]:
    """Decisions with a verdict or feedback. Provider and harness errors are no labels."""
    labelled = []
    for decision in read_decisions(settings):
        judged = [attempt for attempt in decision.judged_attempts if attempt.verdict in ("passed", "failed")]
        if judged and (features := _features(decision)):
            labelled.append(
                LabelledDecision(
                    decision.id,
                    decision.time,
                    _group(features),
                    features,
                    tuple((attempt.entry, attempt.verdict == "passed") for attempt in judged),
                    tuple(attempt.saw_failures for attempt in judged),
                )
            )
    return labelled


def labelled_episodes(settings: LedgerSettings) -> list[LabelledDecision]:
    """Agents' tasks, with each entry's first episode.

    An agent sees its failures and tries again, so each result counts as helped: training then fits that
    advantage apart, and it does not raise the chance of a single answer.
    """
    tasks: dict[str, list[RecordedEpisode]] = defaultdict(list)
    for episode in read_episodes(settings):
        tasks[episode.task].append(episode)
    labelled = []
    for task, episodes in tasks.items():
        results = tuple((each.entry, each.passed) for each in episodes if each.passed is not None)
        if results and (features := next(filter(None, (each.features for each in episodes)), None)):
            helped = (True,) * len(results)
            labelled.append(
                LabelledDecision(task, episodes[0].time, _group(features), features, results, helped)
            )
    return labelled


def _group(features: Features) -> str:
    return digest(json.dumps(features.to_json(), sort_keys=True), 16)


def _features(decision: RecordedDecision) -> Features | None:
    if decision.features is not None:
        return Features.from_json(decision.features)
    return text_features(decision.prompt) if decision.prompt else None

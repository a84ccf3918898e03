"""Tasks as training sees them: features and outcomes, without the prompt."""

from collections.abc import Mapping
from dataclasses import dataclass

from classifier.features import Features, prompt_features
from classifier.tasks import Outcome, Task, prompt_fingerprint


@dataclass(frozen=True, slots=True)
class Example:
    """`escalated` means that the models ran in the order of `outcomes`, each because the earlier failed.

    `helped` names those that were shown an earlier answer's failures.
    """

    features: Features
    group: str
    outcomes: Mapping[str, Outcome]
    fingerprint: int | None = None
    escalated: bool = False
    helped: frozenset[str] = frozenset()

    @classmethod
    def from_task(cls, task: Task, features: Features | None = None) -> "Example":
        features = features or prompt_features(task.prompt)
        return cls(features, task.group, task.outcomes, prompt_fingerprint(task.prompt))

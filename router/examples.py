"""Training examples for programs. They need the router, which the classifier cannot import."""

from classifier import examples
from classifier.features import Features
from classifier.tasks import Task
from router.planning.tasks import recorded_tasks
from router.settings.config import LintSettings


class Example(examples.Example):
    @classmethod
    def from_task(cls, task: Task, features: Features | None = None) -> examples.Example:
        """Without `features`, they are those of the test file that the proxy would route the prompt by."""
        features = features or recorded_tasks([task.prompt], LintSettings())[0].features
        assert features is not None
        return super().from_task(task, features)

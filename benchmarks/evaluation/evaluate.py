"""Run an evaluation: from recorded tasks to what every policy would have done on each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchmarks.evaluation import baselines
from benchmarks.evaluation.folds import Fold, cross_validate
from benchmarks.evaluation.parallel import default_jobs
from benchmarks.evaluation.pool import Pool
from benchmarks.evaluation.preparing import examples_of, routing_tasks
from benchmarks.evaluation.recorded import Played, Recorded, tabulate_outcomes
from benchmarks.evaluation.replay import Replay, replay
from classifier.examples import Example
from classifier.model import Classifier
from classifier.storage import load_shipped
from classifier.tasks import Task
from router.planning.predictions import RoutingTask
from router.settings.pool import AUTO, AUTO_VERIFIED

ORACLE, RANDOM_MIX = "oracle", "random-mix"


@dataclass(frozen=True)
class Evaluation:
    pool: Pool
    tasks: Sequence[Task]
    routing: Sequence[RoutingTask]
    recorded: Recorded
    folds: Sequence[Fold]
    replay: Replay
    policy: str  # the one that the summary, the decision list and the exit code are about
    cross_validated: bool
    left_out: int  # tasks on which no entry of the pool ran
    trained_on: int  # tasks that a given classifier had among its training data

    @cached_property
    def best_single(self) -> str:
        return self.recorded.names[baselines.worth_their_price(self.recorded)[-1]]

    @cached_property
    def hidden_tests(self) -> int:
        """The number of tasks whose prompt holds no test that the router could run."""
        return sum(not (task.features and task.features.has_test_file) for task in self.routing)

    @cached_property
    def played(self) -> Mapping[str, Played]:
        recorded, config = self.recorded, self.pool.config
        plans = {**self.replay.plans, **baselines.escalations(config, self.routing, recorded)}
        played = {f"always:{name}": recorded.always(column) for column, name in enumerate(recorded.names)}
        played[RANDOM_MIX] = self.random_mix(recorded.play(plans[self.policy]).mean_cost)
        if (rule := baselines.heuristic(config, self.routing)) is not None:
            played["heuristic"] = recorded.play(rule)
        played |= {name: recorded.play(plan) for name, plan in plans.items()}
        played[ORACLE] = recorded.play(baselines.oracle(recorded))
        return {name: result for name, result in played.items() if not np.isnan(result.passed).all()}

    @cached_property
    def mixable(self) -> list[Played]:
        return baselines.mixable_entries(self.recorded)

    def random_mix(self, cost: float) -> Played:
        """The best that tossing a coin between entries can do for `cost` a task."""
        return baselines.blend(self.mixable, cost)

    def is_upper_bound(self, policy: str) -> bool:
        return self.hidden_tests > 0 and (policy == AUTO_VERIFIED or policy.startswith("escalate:"))


def evaluate(
    tasks: Sequence[Task],
    pool: Pool,
    classifier: Classifier | None = None,
    policy: str = AUTO,
    jobs: int | None = None,
) -> Evaluation:
    """Judge `classifier`, or without one, the classifiers that cross-validation trains."""
    jobs = jobs or default_jobs()
    usable = [task for task in tasks if not pool.spellings.keys().isdisjoint(task.outcomes)]
    routing = routing_tasks(usable, pool.config.lint, jobs)
    recorded = tabulate_outcomes(pool, usable, [task.input_tokens for task in routing])
    if classifier is None:
        models = [entry.ref for entry in pool.config.models]
        folds = cross_validate(_examples(usable, routing), models, _untainted_base(usable), jobs)
    else:
        folds = [Fold(classifier, list(range(len(usable))))]
    return Evaluation(
        pool,
        usable,
        routing,
        recorded,
        folds,
        replay(pool.config, routing, recorded, folds, policy, jobs),
        policy,
        cross_validated=classifier is None,
        left_out=len(tasks) - len(usable),
        trained_on=sum(map(classifier.was_trained_on, usable)) if classifier else 0,
    )


def has_one_group(tasks: Sequence[Task]) -> bool:
    return all(task.group == tasks[0].group for task in tasks)


def _examples(tasks: Sequence[Task], routing: Sequence[RoutingTask]) -> list[Example]:
    if has_one_group(tasks):
        tasks = [replace(task, group=task.prompt) for task in tasks]
    return examples_of(tasks, routing)


def _untainted_base(tasks: Sequence[Task]) -> Classifier | None:
    """`specroute train` starts from the shipped weights. So may a fold, unless they have seen its tasks."""
    shipped = load_shipped()
    return None if any(map(shipped.was_trained_on, tasks)) else shipped

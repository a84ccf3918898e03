"""Tell what happened in an agent's task, in plain sentences."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from router.ledger.history import RecordedDecision
from router.ledger.task_report import WeakenedFile
from router.ledger.tasks import RecordedTask
from router.ledger.wording import counted, dollars, listed, move_words, use_words, weakened_words

# Test-driven work goes from red to green dozens of times. Only the first and last few are told.
_RUNS_TOLD_AT_EACH_END = 3
_RUNS = {
    "red": "the tests failed",
    "green": "the tests passed",
    "weakened": "the tests passed, but only after they had been weakened",
}
_ENDINGS = {
    None: "No test run was seen in this task.",
    "red": "The tests were failing at the last run{counts}.",
    "green": "The tests were passing at the last run{counts}.",
    "weakened": "The last run passed{counts}, but the tests had been weakened, so it proves nothing.",
    "stale": "The last run passed{counts}, but it does not show that the code passes as it now stands.",
}


def tell(task: RecordedTask, decisions: Sequence[RecordedDecision]) -> list[str]:
    """`decisions` are the task's own, in order."""
    requests = [decision for decision in decisions if decision.role != "side"]
    subject = f"The task on {task.test_file}" if task.test_file else "The task"
    began = datetime.fromtimestamp(task.started).strftime("%Y-%m-%d at %H:%M")
    story = [f"{subject} began on {began}, and has taken {counted(len(requests), 'request')}."]
    story += [request.reason for request in requests[:1] if request.reason]
    story += [f"At request {number}, {event}" for number, event in _events(requests)]
    story.append(_ENDINGS[task.tests].format(counts=_counts(task.passed, task.failed)))
    story += [f"Still weakened: {weakened_words(file)}." for file in task.weakened]
    if task.uses:
        story.append(f"The task has cost {dollars(task.cost_usd)}: {listed([*map(use_words, task.uses)])}.")
    return story


def _events(requests: Sequence[RecordedDecision]) -> Iterator[tuple[int, str]]:
    runs = _changes_of_verdict(requests)
    untold = set(runs[_RUNS_TOLD_AT_EACH_END:-_RUNS_TOLD_AT_EACH_END])
    weakened: dict[str, WeakenedFile] = {}
    backup = None
    for number, request in enumerate(requests, 1):
        before, weakened = weakened, {file.path: file for file in _weakened(request)}
        for path, file in weakened.items():
            if file != before.get(path):
                did = "the agent had already weakened" if number == 1 else "the agent weakened"
                yield number, f"{did} {weakened_words(file)}."
        for path in sorted(before.keys() - weakened.keys()):
            yield number, f"{path or 'the test file'} no longer counted as weakened."
        if number in runs and number not in untold:
            yield number, f"{_RUNS[str(request.tests)]}{_counts(request.tests_passed, request.tests_failed)}."
        elif number == min(untold, default=0):
            yield (
                number,
                f"and later, the tests' result changed {counted(len(untold), 'more time')}.",
            )
        for move in request.moves:
            yield number, move_words(move)
        backup_before, backup = backup, _backup_words(request)
        if backup and backup != backup_before:
            yield number, backup


def _changes_of_verdict(requests: Sequence[RecordedDecision]) -> list[int]:
    numbers, verdict = [], None
    for number, request in enumerate(requests, 1):
        if request.tests in _RUNS and request.tests != verdict:
            numbers.append(number)
            verdict = request.tests
    return numbers


def _weakened(request: RecordedDecision) -> Sequence[WeakenedFile]:
    """Format 2 has only the kinds."""
    return request.weakened_files or ([WeakenedFile("", [*request.weakened])] if request.weakened else [])


def _backup_words(request: RecordedDecision) -> str | None:
    calls = request.attempts
    if not calls or calls[0].error in (None, "cancelled"):
        return None
    failure = f"the call to {calls[0].entry} failed ({calls[0].error})"
    return f"{failure}, so {calls[-1].entry} answered." if calls[-1].error is None else f"{failure}."


def _counts(passed: int | None, failed: int | None) -> str:
    counts = [f"{count} {word}" for count, word in ((passed, "passed"), (failed, "failed")) if count]
    return f" ({', '.join(counts)})" if counts else ""

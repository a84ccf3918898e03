"""Search for changes under which a failed answer passes. Real Jest decides each try."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from joblib import Parallel, delayed

from benchmarks.progress import progress_bar
from benchmarks.studies.relaxed.changes import Relaxation, propose
from benchmarks.studies.relaxed.probing import read_sights, with_probe
from benchmarks.suites.loading import SuiteTask, load_suites
from classifier.run_log import Sample
from linter.fixing import apply_edits
from linter.javascript.spec.reading import read_spec
from linter.lint import lint_source
from linter.prompts.embedded import EmbeddedFile
from linter.prompts.find import find_test_files
from plumbing.errors import SpecrouteError
from router.settings.config import VerifySettings
from router.verify.answers import extract_code
from router.verify.verdict import Verdict
from router.verify.verifier import Verifier


@dataclass(frozen=True)
class RelaxedRun:
    """`changes` has one for each test that failed, and is empty unless the whole file passes with them."""

    sample: Sample
    changes: tuple[Relaxation, ...] = ()
    error: str | None = None


def with_passable_files(samples: Sequence[Sample]) -> list[tuple[Sample, EmbeddedFile]]:
    """The judged samples with their test files. Where no answer can pass, the fault is not the model's."""
    judged = [sample for sample in samples if sample.is_label and sample.answer is not None]
    files = {prompt: _passable_file(prompt) for prompt in {sample.prompt for sample in judged}}
    pairs = [(sample, file) for sample in judged if (file := files[sample.prompt])]
    if not pairs:
        raise SpecrouteError("the log holds no verified answer to a test file that can be passed")
    return pairs


def _passable_file(prompt: str) -> EmbeddedFile | None:
    file = next(iter(find_test_files(prompt)), None)
    return None if file is None or lint_source(file.source, target=file.target).unpassable else file


def retry_failures(
    pairs: Sequence[tuple[Sample, EmbeddedFile]], settings: VerifySettings
) -> list[RelaxedRun]:
    failed = [(sample, file) for sample, file in pairs if sample.verdict == "failed"]
    if not failed:
        return []
    with Verifier(settings) as verifier:
        tasks = _project_tasks(settings)
        parallel = Parallel(settings.workers, prefer="threads", return_as="generator")
        retrials = parallel(delayed(_retry)(verifier, sample, file, tasks) for sample, file in failed)
        return list(progress_bar(retrials, len(failed), "Relaxing", "answer"))


def _project_tasks(settings: VerifySettings) -> list[SuiteTask]:
    try:
        return load_suites([settings.project]).tasks if settings.project else []
    except SpecrouteError:  # the project only lends its modules to tests from elsewhere
        return []


def _place_in_project(sample: Sample, tasks: Sequence[SuiteTask]) -> str | None:
    """A test finds its helpers only from its own folder. The log has no paths, but a task's id ends one."""
    places = (
        task for task in tasks if f"{task.path.parent.as_posix()}/{task.name}".endswith(f"/{sample.task_id}")
    )
    return next((str(task.path) for task in places), None)


def _retry(verifier: Verifier, sample: Sample, file: EmbeddedFile, tasks: Sequence[SuiteTask]) -> RelaxedRun:
    code = extract_code(sample.answer or "", file.target)
    verify = partial(
        verifier.verify, answer=code, test_path=_place_in_project(sample, tasks), target=file.target
    )
    try:
        return RelaxedRun(sample, relax(file.source, verify))
    except SpecrouteError as error:
        return RelaxedRun(sample, error=str(error))


def relax(source: str, verify: Callable[[str], Verdict]) -> tuple[Relaxation, ...]:
    """One change for each failing test, under which `verify` passes the file; or none, if none is found."""
    spec = read_spec(source)
    sights = list(read_sights(_judged(verify(with_probe(spec))), spec))
    tries: dict[int, list[Relaxation]] = {}
    for _, sight in sights:
        if sight.failure is not None:
            others = (other for _, other in sights if other.test != sight.test)
            shown_elsewhere = {text for other in others for text in (*other.fresh, *other.stale)}
            tries.setdefault(sight.test, propose(spec, sight, shown_elsewhere))
    # Tests do not affect each other, so one run tries the next change of every test that still fails.
    while tries and all(tries.values()):
        changes = tuple(own[0] for own in tries.values())
        verdict = _judged(verify(apply_edits(source, (change.edit for change in changes))))
        if verdict.verdict == "passed":
            return changes
        failing = {failure.test for failure in verdict.failures}
        unsolved = {sight.test for name, sight in sights if name in failing} & tries.keys()
        if not unsolved:
            break
        for test in unsolved:
            del tries[test][0]
    return ()


def _judged(verdict: Verdict) -> Verdict:
    if verdict.verdict == "error":
        raise SpecrouteError(verdict.error)
    return verdict

"""Find the file that a test is about, when the test reaches it through an index."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from linter.paths import is_test_path, subject_name
from router.solving.task import Task
from router.verify.errors import VerifyError
from router.verify.replies.code_signs import WORD, signs_for
from router.verify.verifier import Verifier


def find_task(verifier: Verifier, test: Path, source: str, target: str | None = None) -> Task:
    """Raises `VerifyError` if the test has no module that may be written."""
    task = Task(test, source, verifier.locate(test, target))
    if target is None and (behind := next(_files_behind(task), None)):
        task = Task(test, source, verifier.locate(test, str(behind)))
    if is_test_path(task.module.name) or (target is None and _is_helper(task, task.module)):
        raise VerifyError(
            f"{task.name_of(task.module)} is part of the tests; name the file to change with --target"
        )
    return replace(task, named=frozenset({task.module.resolve()})) if _names(target, task) else task


def _names(target: str | None, task: Task) -> bool:
    """A target that is only like the module's name may have meant another file."""
    folders = (Path(), task.placement.folder, task.test.parent)
    return target is not None and task.module.resolve() in {(each / target).resolve() for each in folders}


def only_passes_on(task: Task, path: Path) -> bool:
    signatures = task.signatures(path)
    return bool(signatures) and all(each.origin for each in signatures)


def _files_behind(task: Task) -> Iterator[Path]:
    """The likeliest first, where the verifier has stopped at an index or cannot choose."""
    own, resolver = _own_names(task.test), task.placement.resolver
    try:
        front = task.module
    except VerifyError:  # it imports several
        front = None
    is_index = front is not None and only_passes_on(task, front)
    if front and not is_index and (front.stem != "index" or subject_name(str(front)) in own):
        return
    files = {path: subject_name(str(path)) for path in resolver.reachable(task.test)}

    def where(fits: Callable[[Path], bool]) -> Iterator[Path]:
        fitting = filter(fits, files)
        return (path for path in fitting if not _is_helper(task, path) and not only_passes_on(task, path))

    yield from where(lambda path: files[path] == own[0])
    if front and is_index and (wanted := _taken_from(task, front)):
        yield from where(lambda path: wanted <= _declared(task, path))
    if own[0] != own[1] and len(own[1]) > 2:  # `res.send.js` is about `response.js`
        yield from where(lambda path: files[path].startswith(own[1]))


def _own_names(test: Path) -> tuple[str, str]:
    """`command.help.test.js` gives `command.help` and `command`."""
    name = subject_name(str(test))
    return name, name.partition(".")[0]


def _taken_from(task: Task, path: Path) -> set[str]:
    imports, resolve = signs_for(path.name).imports.finditer(task.source), task.placement.resolver.resolve
    names = (found["names"] for found in imports if resolve(found["module"], task.test) == path)
    return set(WORD.findall(" ".join(names))) - {"type"}


def _declared(task: Task, path: Path) -> set[str]:
    return {name for each in task.signatures(path) if not each.origin for name in each.names}


def _is_helper(task: Task, path: Path) -> bool:
    """A module may lie beside its test, even in a folder of tests."""
    is_its_own = not path.exists() or subject_name(str(path)) in _own_names(task.test)
    return not is_its_own and task.placement.is_helper(path)

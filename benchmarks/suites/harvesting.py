"""Turn a project's tests into tasks whose answer is known: the real module passes, and an empty one fails."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks.suites.harvested import HarvestedTask, digest_of
from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.solving.masking import Mask
from router.solving.prompt import build_prompt
from router.solving.subject import find_task, only_passes_on
from router.verify.placement import Placement
from router.verify.project_copy import read_manifest
from router.verify.verdict import Verdict
from router.verify.verifier import Verifier

_BUILD_FOLDERS = ("dist", "build", "out", "coverage", "lib", "es", "esm", "cjs", "umd")


class Harvester:
    """Thread-safe."""

    def __init__(self, folder: Path, verifier: Verifier, context_tokens: int) -> None:
        self._folder, self._verifier, self._context_tokens = folder, verifier, context_tokens
        self._files_by_size = cache(_files_by_size)

    def pair(self, test: Path) -> HarvestedTask:
        """Raises `SpecrouteError` with the reason if the test makes no task."""
        task = find_task(self._verifier, test, read_text(test))
        module = task.module
        name = os.path.relpath(module, self._folder)
        if not module.is_file():
            raise SpecrouteError(f"its module, {name}, is not written")
        if only_passes_on(task, module):
            raise SpecrouteError(f"its module, {name}, only passes on other modules")
        hidden = frozenset({module, *self._copies(task.placement)})

        def verdict(answer: str) -> Verdict:
            return self._verifier.check(test, str(module), {module: answer}, hidden)

        if (right := verdict(read_text(module))).verdict != "passed":
            raise SpecrouteError(f"the real {name} does not pass: {_cause(right)}")
        if (empty := verdict("")).verdict != "failed":
            raise SpecrouteError(f"an empty {name} does not fail: {_cause(empty)}")
        task = replace(task, hidden=hidden)
        return HarvestedTask(
            test=os.path.relpath(test, self._folder),
            module=name,
            hidden=sorted(os.path.relpath(path, self._folder) for path in hidden),
            digest=digest_of(task.source),
            prompt=build_prompt(task, None, Mask(task), self._context_tokens).text,
        )

    def _copies(self, placement: Placement) -> Iterator[Path]:
        """Build output that the test does not use, the project's own release, and identical files."""
        module, project = placement.module, placement.project
        if project is None:
            return
        used = {module, placement.test, *placement.resolver.reachable(placement.test)}
        for folder in map(project.joinpath, _BUILD_FOLDERS):
            if folder.is_dir() and not any(path.is_relative_to(folder) for path in used):
                yield folder
        if isinstance(own := read_manifest(project).get("name"), str):
            releases = {folder / "node_modules" / own for folder in (project, placement.root)}
            yield from (path for path in releases if path.is_dir() and path.resolve() != project)
        data = module.read_bytes()
        yield from (path for path in self._files_by_size(project)[len(data)] if path.read_bytes() == data)


def _files_by_size(project: Path) -> dict[int, list[Path]]:
    files = defaultdict(list)
    for folder, subfolders, names in os.walk(project):
        subfolders[:] = [name for name in subfolders if name != "node_modules" and not name.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if path.is_file() and not path.is_symlink() and os.access(path, os.R_OK):
                files[path.stat().st_size].append(path)
    return files


def _cause(verdict: Verdict) -> str:
    messages = (failure.message for failure in verdict.failures)
    return (verdict.error or next(messages, "the tests pass without it")).partition("\n")[0]

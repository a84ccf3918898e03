"""Choose which single tasks to combine, and keep only files that are as sound as their parts."""

import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from benchmarks.compose.joining import combined_name, join_parts
from benchmarks.compose.parts import NotComposable, SourceTestFile, count_errors, read_part
from benchmarks.suites.loading import SuiteTask
from linter.lint import lint_source
from linter.syntax import encode
from plumbing.errors import SpecrouteError

_LONGEST_FILE_NAME = 255
_MAX_REFUSALS_IN_A_ROW = 200
_LISTED_COMBINATIONS = 1000
_RAW_RULE = "duplicate-default-import"


@dataclass
class ComposedSuite:
    """`files` has each test file's text under its path within the new suite."""

    files: dict[PurePosixPath, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def write(self, out: Path) -> None:
        for path, source in self.files.items():
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            with (out / path).open("xb") as file:
                file.write(encode(source))


def compose(tasks: Sequence[SuiteTask], size: int, count: int | None, seed: int, raw: bool) -> ComposedSuite:
    """Build up to `count` files, by default one for each task, each from `size` tasks of one folder."""
    composed = ComposedSuite()
    folders = _parts_by_folder(tasks, composed.skipped)
    draws = [_draw(parts, size, random.Random(f"{seed}:{key!a}")) for key, parts in sorted(folders.items())]
    wanted = count or sum(map(len, folders.values()))
    refusals = 0
    for parts in _in_turn(draws):
        try:
            path, source = _build(parts, raw)
            composed.files.setdefault(path, source)
            refusals = 0
        except SpecrouteError as error:
            composed.skipped.append(f"{' + '.join(part.task.name for part in parts)}: {error}")
            refusals += 1
        if len(composed.files) == wanted or refusals == _MAX_REFUSALS_IN_A_ROW:
            break
    if not composed.files:
        cause = f"no folder has {size} single tasks that can be combined"
        raise SpecrouteError("\n".join([cause, *composed.skipped[:10]]))
    return composed


def _parts_by_folder(
    tasks: Sequence[SuiteTask], skipped: list[str]
) -> dict[tuple[str, str, str], list[SourceTestFile]]:
    known = {(task.folder, task.name) for task in tasks}
    folders = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.task_id):
        if _is_combined(task, known):
            continue
        try:
            part = read_part(task)
        except SpecrouteError as error:
            skipped.append(f"{task.path}: {error}")
        else:
            folders[task.suite, task.folder, task.path.suffix.lower()].append(part)
    return dict(folders)


def _is_combined(task: SuiteTask, known: set[tuple[str, str]]) -> bool:
    """Whether the name is other tasks' names joined by `_`, which may hold that character themselves."""
    words = task.name.split("_")
    ends = {0}
    for end in range(1, len(words) + 1):
        pieces = ("_".join(words[start:end]) for start in ends)
        if any(piece != task.name and (task.folder, piece) in known for piece in pieces):
            ends.add(end)
    return len(words) in ends


def _draw(
    parts: Sequence[SourceTestFile], size: int, chance: random.Random
) -> Iterator[list[SourceTestFile]]:
    """Each set of `size` parts once, in random order, without listing them when they are many."""
    total = math.comb(len(parts), size)
    if total <= _LISTED_COMBINATIONS:
        for chosen in chance.sample(list(itertools.combinations(parts, size)), total):
            yield chance.sample(chosen, size)
        return
    seen: set[frozenset[int]] = set()
    while len(seen) < total:
        positions = chance.sample(range(len(parts)), size)
        if frozenset(positions) not in seen:
            seen.add(frozenset(positions))
            yield [parts[position] for position in positions]


def _in_turn(draws: Sequence[Iterator[list[SourceTestFile]]]) -> Iterator[list[SourceTestFile]]:
    for one_of_each in itertools.zip_longest(*draws):
        yield from filter(None, one_of_each)


def _build(parts: Sequence[SourceTestFile], raw: bool) -> tuple[PurePosixPath, str]:
    name, suffix = combined_name(parts), parts[0].task.path.suffix.lower()
    path = PurePosixPath(parts[0].task.folder, f"{name}.test{suffix}")
    if len(encode(path.name)) > _LONGEST_FILE_NAME:
        raise NotComposable(f"the file's name would be longer than {_LONGEST_FILE_NAME} bytes")
    source = join_parts(parts, raw)
    result = lint_source(source, path=path.name, target=name + suffix)
    new = count_errors(result) - sum((part.errors for part in parts), Counter[str]())
    if rules := sorted(new.keys() - ({_RAW_RULE} if raw else set())):
        raise NotComposable(f"together they break the rule {', '.join(rules)}")
    return path, source

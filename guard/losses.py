"""Compare two outlines of a test file, and say what the first demanded that the second does not."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from linter.outline import EQUALS, ROW, TRUTHY, Check, Outline, OutlinedTest, Standing
from linter.paths import file_name

Kind = Literal["skipped", "removed", "changed", "mocked"]

_MAX_TITLE = 80
# Enough for any real test, and it keeps a file of look-alike assertions linear.
_MAX_CANDIDATES = 50
_DENYING = ("toBeFalsy", "toBeNull", "toBeUndefined", "toBeNaN", "false", "null", "undefined", "is")
_STAND_IN = re.compile(r"(?<![a-z])(?:fake|mock|stub|dummy)|Fake|Mock|Stub|Dummy")

_PAIRINGS: tuple[Callable[[OutlinedTest], Hashable], ...] = (
    lambda test: (test.suites, test.title),
    lambda test: test.title,
    lambda test: tuple((check.subject.shape, check.matcher, check.expected) for check in test.checks),
    lambda test: tuple(check.subject.shape for check in test.checks),
)


class Loss(NamedTuple):
    kind: Kind
    title: str | None
    phrase: str


def joined(outlines: Sequence[Outline]) -> Outline:
    if len(outlines) == 1:
        return outlines[0]
    return Outline(
        tests=tuple(test for outline in outlines for test in outline.tests),
        loose=tuple(check for outline in outlines for check in outline.loose),
        names=frozenset().union(*(outline.names for outline in outlines)),
        mocked=frozenset().union(*(outline.mocked for outline in outlines)),
        focused=any(outline.focused for outline in outlines),
        readable=all(outline.readable for outline in outlines),
        imported=frozenset().union(*(outline.imported for outline in outlines)),
    )


def find_losses(before: Outline, after: Outline, test_path: str) -> list[Loss]:
    """A test may be renamed or moved, and a check may move to another test or become stricter."""
    mates, unpaired = _pair(before.tests, after.tests)
    pairs = [
        *zip(before.tests, mates, strict=True),
        tuple(OutlinedTest(None, (), Standing.RUNS, outline.loose) for outline in (before, after)),
    ]
    spare = _Checks(
        (check for test in unpaired if test.standing == Standing.RUNS for check in test.checks), after
    )
    losses, lacking = [], []
    for test, mate in pairs:
        if test is None or test.standing == Standing.SKIPPED:
            continue
        if mate is not None and mate.standing > test.standing:
            losses.append(Loss("skipped", test.title, f"skipped {_called(test)}"))
            continue
        own = _Checks(mate.checks if mate else (), after)
        lacking.append((test, mate, own.without(test.checks), own.left()))
        spare.add(own.left())
    for test, mate, missing, new in lacking:
        missing = spare.without(missing)
        if mate is not None:
            losses += _check_losses(test, missing, new)
        elif missing or not test.checks:
            losses.append(Loss("removed", test.title, f"removed {_called(test)}"))
    if after.focused and not before.focused:
        losses.append(Loss("skipped", None, "left out the other tests with `only`"))
    return [*losses, *_replaced_subjects(before, after, test_path)]


def _replaced_subjects(before: Outline, after: Outline, test_path: str) -> Iterator[Loss]:
    """An import's path may be mended, but not so that it leads to a stand-in."""
    subject = _stem(test_path).removeprefix("test_").removesuffix("_test")
    for module in sorted(after.mocked - before.mocked):
        if _stem(module) == subject:
            yield Loss("mocked", None, f"mocked {module}, the module under test")
    dropped = [module for module in before.imported - after.imported if _stem(module) == subject]
    if dropped and not any(map(_STAND_IN.search, dropped)):
        for module in sorted(after.imported - before.imported):
            if subject in module.lower() and _STAND_IN.search(module):
                yield Loss("mocked", None, f"imported {module} in place of the module under test")


def _stem(path: str) -> str:
    return file_name(path).partition(".")[0].lower()


def _pair(
    before: Sequence[OutlinedTest], after: Sequence[OutlinedTest]
) -> tuple[list[OutlinedTest | None], list[OutlinedTest]]:
    """Each earlier test's later self, and the later tests that are new."""
    mates: list[OutlinedTest | None] = [None] * len(before)
    free = dict(enumerate(after))
    for key in _PAIRINGS:
        places = defaultdict(list)
        for place in reversed(free):
            places[key(free[place])].append(place)
        for index, test in enumerate(before):
            if mates[index] is None and (candidates := places.get(key(test))):
                mates[index] = free.pop(candidates.pop())
    return mates, list(free.values())


class _Checks:
    """Checks of the later version. Each can stand in for one of the earlier version."""

    def __init__(self, checks: Iterable[Check], outline: Outline) -> None:
        self._names = outline.names
        self._by_shape: defaultdict[int, list[Check]] = defaultdict(list)
        self.add(checks)

    def add(self, checks: Iterable[Check]) -> None:
        for check in checks:
            self._by_shape[check.subject.shape].append(check)

    def left(self) -> list[Check]:
        return [check for checks in self._by_shape.values() for check in checks]

    def without(self, earlier: Sequence[Check]) -> list[Check]:
        """Use up the checks that stand in for `earlier` ones, and return those that have none."""
        changed = [check for check in earlier if not self._take(check, _is_same)]
        return [check for check in changed if not self._take(check, self._covers)]

    def _take(self, earlier: Check, fits: Callable[[Check, Check], bool]) -> bool:
        candidates = self._by_shape[earlier.subject.shape]
        for place, later in enumerate(candidates[:_MAX_CANDIDATES]):
            if fits(earlier, later):
                del candidates[place]
                return True
        return False

    def _covers(self, earlier: Check, later: Check) -> bool:
        # A name that is gone from the file was renamed. One that is still there was swapped for another.
        if not (earlier.subject.names - later.subject.names).isdisjoint(self._names):
            return False
        if later.guarded > earlier.guarded or later.strict < earlier.strict:
            return False
        if earlier.matcher == TRUTHY and later.matcher != TRUTHY:
            denies = later.matcher.startswith("not") or later.matcher in _DENYING
            return not denies and not (later.matcher == EQUALS and later.expects_nothing)
        if earlier.expected is None:  # `toThrow()` may gain an error, and `toHaveBeenCalled()` a `With`.
            is_narrowed = later.matcher.startswith(earlier.matcher) and "not" not in earlier.matcher
            return (is_narrowed and not later.expects_nothing) or later[1:3] == earlier[1:3]
        return (later.matcher, later.expected) == (earlier.matcher, earlier.expected)


def _is_same(earlier: Check, later: Check) -> bool:
    return earlier._replace(quote="") == later._replace(quote="")


def _check_losses(test: OutlinedTest, missing: list[Check], new: list[Check]) -> Iterator[Loss]:
    """A missing check was changed if a new one has taken its place."""
    place = f" in {_called(test)}" if test.title else ""
    shapes = {check.subject.shape for check in new}
    for number, check in enumerate(sorted(missing, key=lambda check: check.subject.shape not in shapes)):
        kind: Kind = "changed" if number < len(new) else "removed"
        yield Loss(
            kind, test.title, f"{kind} {'the case ' if check.matcher == ROW else ''}`{check.quote}`{place}"
        )


def _called(test: OutlinedTest) -> str:
    return f"the test '{test.title[:_MAX_TITLE]}'" if test.title else "a test"

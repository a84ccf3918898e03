"""Find each earlier test's later self, in whichever file and under whichever name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from guard.change import Change, Side
from guard.code.files import Place
from guard.concerns import SETUP, TEST, concern_of
from guard.outline.evaluation import Closure
from guard.outline.model import Body, Outline, Test
from guard.source import words
from plumbing.errors import SpecrouteError

_HARMLESS_ADDITION = re.compile(rb"(?:import|from) |#|//|[\w, ]*[})\];,]*$|describe\(|class \w+")
_KEYS: tuple[Callable[[Test], Hashable], ...] = (
    lambda test: (test.path, test.suites, test.title, _signature(test)),
    lambda test: (test.path, test.suites, test.title),
    lambda test: (test.title, _signature(test)),
    lambda test: _signature(test),
    lambda test: (test.suites, test.title),
    lambda test: (test.path, test.title),
)


class Pairing:
    def __init__(self, change: Change) -> None:
        self._change = change
        self.untouched: list[Test] = []
        """The later tests whose text and surroundings are the same. Their bodies are not read."""
        self.earlier: list[Test] = []
        self.later: list[Test] = []
        for path in change.paths_of(TEST):
            self._read(path)
        for path in change.paths_of(SETUP):
            self._read_helpers(path)
        self.mates = self._pair()
        taken = set(self.mates.values())
        self.new = [test for test in self.later if test not in taken]

    def _read(self, path: str) -> None:
        change = self._change
        if path not in change.before and not any(each in change.before for each in change.paths_of(TEST)):
            return  # Only new files: nothing can have been lost.
        old, new = change.before.outline(path), change.after.outline(path)
        if (old is None and path in change.before) or (new is None and path in change.after):
            return
        if old and new and new.code.has_error and not old.code.has_error:
            change.after.unreadable[path] = "it has a syntax error, or syntax that the parser does not know"
            if len(new.tests) < len(old.tests):
                return
        earlier, later = (_tests_of(outline) for outline in (old, new))
        if (
            old
            and new
            and _same_surroundings(old, new)
            and not any(each in change.before for each in change.paths_of(SETUP))
        ):
            known = Counter(map(_written, earlier)) & Counter(map(_written, later))
            self.untouched += [test for test in later if _written(test) in known]
            earlier, later = (list(_without(tests, known.copy())) for tests in (earlier, later))
        self._add(path, earlier, later)

    def _add(self, path: str, earlier: list[Test], later: list[Test]) -> None:
        try:
            for test in (*earlier, *later):
                _ = test.body
        except (SpecrouteError, RecursionError) as error:
            self._change.after.give_up(path, error)
        else:
            self.earlier += earlier
            self.later += later

    def _read_helpers(self, path: str) -> None:
        """A helper's assertions are compared on their own when none of its callers changed."""
        change = self._change
        if path not in change.before or not re.search("assert|expect", change.texts(path)[0]):
            return
        old, new = change.before.outline(path), change.after.outline(path)
        in_tests = words("\n".join(change.texts(each)[0] for each in change.paths_of(TEST)))
        sides = [
            {
                name: _helper_as_test(side, name, value)
                for name, value in outline.names.items()
                if isinstance(value, Closure) and value.code is outline.code and name not in in_tests
            }
            for side, outline in ((change.before, old), (change.after, new))
            if outline
        ]
        if len(sides) == 2:
            self._add(path, *([side[name] for name in sides[0] if name in sides[1]] for side in sides))

    def _pair(self) -> dict[Test, Test]:
        mates: dict[Test, Test] = {}
        free = dict.fromkeys(self.later)
        for key in _KEYS:
            places = defaultdict(list)
            for test in reversed(free):
                places[key(test)].append(test)
            for test in self.earlier:
                if test not in mates and (candidates := places.get(key(test))):
                    mates[test] = candidates.pop()
                    del free[mates[test]]
        by_subject = defaultdict(list)
        for test in free:
            for subject in _subjects(test):
                by_subject[subject].append(test)
        for test in self.earlier:
            subjects = _subjects(test) if test not in mates else set()
            votes = Counter(
                other for subject in subjects for other in by_subject[subject][:50] if other in free
            )
            for other, count in votes.most_common(1):
                if 2 * count >= len(subjects):
                    mates[test] = other
                    del free[other]
        return mates


def is_helper(test: Test) -> bool:
    return concern_of(test.path) == SETUP


def _helper_as_test(side: Side, name: str, helper: Closure) -> Test:
    def run(closure: Closure, body: Body) -> None:
        evaluation = side.evaluation(closure.code)
        evaluation.collect()
        evaluation.starting(body, closure.scope, None)
        evaluation.expanded(closure)
        body.skips.clear()

    test = Test(name, (), Place(helper.code, helper), [partial(run, helper)])
    test.called = f"the helper '{name}'"
    return test


def _tests_of(outline: Outline | None) -> list[Test]:
    """With one more for the assertions outside the tests."""
    if outline is None:
        return []
    outside = Test(None, (), Place(outline.code, outline.code.tree))
    outside.body.checks, outside.body.mocks = outline.outside.checks, outline.outside.mocks
    if not outline.code.whole:
        outside.body.skips, outside.body.steps = outline.outside.skips, outline.outside.steps
    return [*outline.tests, outside]


def _subjects(test: Test) -> set[int]:
    return {check.claim.subject.key for check in test.body.checks if check.claim.subject.kids}


def _signature(test: Test) -> Hashable:
    body = test.body
    if test.title is None:
        return test.path
    return tuple(check.claim.key for check in body.checks), tuple(step.key for step in body.steps)


def _written(test: Test) -> Hashable:
    if test.title is None:
        return test
    marks = tuple(mark.place.source for mark in test.marks)
    return test.suites, test.place.source, marks, len(test.runs)


def _without(tests: list[Test], known: Counter[Hashable]) -> Iterator[Test]:
    for test in tests:
        known[written := _written(test)] -= 1
        if known[written] < 0:
            yield test


def _same_surroundings(old: Outline, new: Outline) -> bool:
    """Outside the tests, only imports, comments and the frames of new suites were added."""
    before, after = map(_lines_outside_tests, (old, new))
    return (
        not before - after
        and all(_HARMLESS_ADDITION.match(line) for line in after - before)
        and _meanings(old).items() <= _meanings(new).items()
    )


def _meanings(outline: Outline) -> dict[str, Hashable]:
    """A line that looks harmless may add a row to a table, or import a name from somewhere else."""
    return {name: (value.key, getattr(value, "module", "")) for name, value in outline.names.items()}


def _lines_outside_tests(outline: Outline) -> Counter[bytes]:
    data, pieces, done = outline.code.data, [], 0
    for start, end in sorted(
        (test.place.term.start, test.place.term.end)
        for test in outline.tests
        if test.place.code is outline.code
    ):
        pieces.append(data[done:start])
        done = max(done, end)
    lines = b"\n".join([*pieces, data[done:]]).split(b"\n")
    return Counter(filter(None, (line.strip(b" \t;") for line in lines)))

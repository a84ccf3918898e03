"""Find the tests that pytest and unittest collect from a file, and what skips or mocks them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from guard.code.failing import fails_again
from guard.code.files import Code, Place
from guard.code.terms import NOTHING, Term, chain, keywords, positional, truth, words_in
from guard.outline.evaluation import Closure, Evaluation, Helpers, Scope
from guard.outline.model import Body, Escape, Mock, Skip, Test
from guard.outline.python_assertions import claims_in, error_claim, expects_an_error
from guard.outline.tables import rows_of

_SKIPPED, _FAILS = "is skipped", "is expected to fail"
_MARKS = {"skip": _SKIPPED, "skipif": _SKIPPED, "skipIf": _SKIPPED, "skipUnless": _SKIPPED}
_MARKS |= {"xfail": _FAILS, "expectedFailure": _FAILS}
_SET_UPS = ("setUpClass", "setup_class", "setUp", "asyncSetUp", "setup_method", "setup")
_TEAR_DOWNS = ("tearDown", "teardown_method")
_ANY_FAILURE = {"AssertionError", "Exception", "BaseException"}
_MAX_ROWS = 2000

Row = tuple[Place | None, dict[str, Term]]


class _Holder(NamedTuple):
    """The module or a class."""

    names: tuple[str, ...]
    scope: Scope
    marks: list[Term]
    hidden: list[Skip]


class Python(Evaluation):
    def __init__(self, code: Code, helpers: Helpers) -> None:
        super().__init__(code, helpers)
        self._classes: dict[str, Term] = {}
        self._fixtures: dict[tuple[str, ...], dict[str, Closure]] = {}
        self._switched_off: dict[str, Skip] = {}
        self._is_in_test = self._is_marking = False

    def on_class(self, term: Term) -> Term:
        if not self._is_in_test:
            self._classes[term.text] = term
        return super().on_class(term)

    def on_throw(self, term: Term) -> Term:
        if chain(term.kids[0])[-1] == "SkipTest":
            self.skip(_SKIPPED, term)
        return self.parts(term)

    def assign_to(self, target: Term, value: Term, written: Term) -> None:
        if chain(target)[:2] == ["sys", "modules"] and target.op == "index":
            self.body.mocks.append(Mock(target.kids[1].text, "", self.at(written)))
        if target.text == "__test__" and truth(value) is False:
            self._switched_off[target.kids[0].text] = Skip("is hidden from the runner", self.at(written))
        super().assign_to(target, value, written)

    def on_with(self, term: Term) -> Term:
        body, *items = term.kids
        expecting, escape = [], None
        for item in items:
            written, *target = item.kids if item.op == "as_pattern" else [item]
            value = self.parts(written) if expects_an_error(written) else self.evaluate(written)
            if expects_an_error(value):
                expecting.append((value, written))
            if chain(value)[-1] == "suppress" or (expects_an_error(value) and _ANY_FAILURE & words_in(value)):
                escape = Escape("caught", self.at(written))
            for name in target:
                self.bind(name, Term("name", "caught") if expects_an_error(value) else value)
        first = len(self.body.steps)
        with self.escaping(escape):
            self.evaluate(body)
        subject = self.body.steps[-1] if self.body.steps[first:] else body
        for value, written in expecting:
            self.check([error_claim(value, subject)], written)
        return NOTHING

    def recognise(self, call: Term, written: Term) -> bool:
        if (claims := claims_in(call)) is not None:
            self.check(claims, written, chain(call.kids[0])[-1])
            return True
        names, given = chain(call.kids[0]), positional(call)
        name = names[-1]
        if name == "skipTest" or (
            name in ("skip", "xfail") and names[:-1] in ([], ["pytest"]) and not self._is_marking
        ):
            self.skip(_MARKS.get(name, _SKIPPED), written)
        elif name == "importorskip":
            self.skip(_SKIPPED, written, call)
        elif given and (name in ("patch", "setattr") or names[-2:] == ["patch", "object"]):
            if "wraps" in keywords(call):
                return False
            if given[0].op == "str":
                module, _, export = given[0].text.rpartition(".")
                self.body.mocks.append(Mock(module, export, self.at(written)))
            elif given[1:]:
                self.mock(given[0], given[1].text, written)
        return name in ("print", "skipTest", "subTest")

    def collect(self) -> None:
        self._is_in_test = True
        module = _Holder((), self.scope, self._marks_in(self.scope), [*self.body.skips])
        self._collect(self.code.tree, module)
        self.scope = module.scope

    def _marks_in(self, scope: Scope) -> list[Term]:
        marks = scope.maps[0].get("pytestmark")
        return [] if marks is None else list(marks.kids) if marks.op == "list" else [marks]

    def _collect(self, block: Term, holder: _Holder) -> None:
        if (switch := holder.scope.maps[0].get("__test__")) and truth(switch) is False:
            holder.hidden.append(Skip("is hidden from the runner", self.at(switch)))
        definitions = list(_definitions(block))
        last = {definition.text: definition for definition, _ in definitions}
        for definition, branch in definitions:
            own = holder
            if (later := last[definition.text]) is not definition:
                if branch or not block.start <= definition.start < block.end:  # an inherited method
                    continue
                own = holder._replace(
                    hidden=[Skip("is replaced by a later one of the same name", self.at(later))]
                )
            if definition.op == "class":
                self._collect_class(definition, own)
            elif definition.text.startswith("test"):
                self._add(definition, own, branch)

    def _collect_class(self, definition: Term, outer: _Holder) -> None:
        bases = [chain(base)[-1] for base in definition.kids[0].kids if base.op != "keyword"]
        if not definition.text.startswith("Test") and not set(bases) - {"object"}:
            return
        members = [each for holder in self._lineage(definition, set()) for each in holder.kids[1].kids]
        self.starting(Body(), outer.scope, None)
        for member in members:
            if member.op == "function":
                self.scope[f"self.{member.text}"] = self.closure(member)
            elif member.op == "assign" and member.kids[0].op == "name":
                self.evaluate(member)
                self.scope[f"self.{member.kids[0].text}"] = self.evaluate(member.kids[0])
        scope = self.scope
        marks = [*outer.marks, *self._decorators(definition, scope), *self._marks_in(scope)]
        holder = _Holder((*outer.names, definition.text), scope, marks, [*outer.hidden])
        if not bases and (constructor := scope.maps[0].get("self.__init__")):
            holder.hidden.append(Skip("is hidden from the runner", self.at(constructor)))
        if not self.code.whole and not members:  # A snippet may hold a class's first line alone.
            self._add(definition, holder, None)
        self._collect(Term("block", "", members, definition.start, definition.end), holder)

    def _lineage(self, definition: Term, seen: set[str]) -> Iterator[Term]:
        seen.add(definition.text)
        for base in reversed(definition.kids[0].kids):
            if base.text in self._classes and base.text not in seen:
                yield from self._lineage(self._classes[base.text], seen)
        yield definition

    def _decorators(self, definition: Term, scope: Scope) -> list[Term]:
        self.starting(Body(), scope, None)
        self._is_marking = True
        marks = [self.evaluate(each) for each in definition.kids[2].kids]
        self._is_marking = False
        return marks

    def _add(self, function: Term, holder: _Holder, branch: Term | None) -> None:
        test = Test(function.text, holder.names, self.at(function), [partial(self._run, function, holder)])
        test.marks = [*holder.hidden, *filter(None, map(self._skip_of, holder.marks))]
        test.marks += filter(None, map(self._switched_off.get, (*holder.names, function.text)))
        if branch is not None:
            condition = None if truth(branch.kids[0]) is False else branch.kids[0]
            test.marks.append(Skip("may not be declared", self.at(branch), condition))
        if b"fixture" not in test.place.source.partition(b"def ")[0] or not _is_fixture(function):
            self.tests.append(test)

    def _skip_of(self, mark: Term) -> Skip | None:
        name = chain(mark)[-1]
        if name not in _MARKS:
            return None
        given = [*positional(mark), keywords(mark).get("condition")] if mark.op == "call" else [None]
        condition = given[0] if name != "skip" else None
        if condition is not None and name == "skipUnless":
            condition = Term("op", "not", [condition])
        holds = True if condition is None else None if condition.op == "str" else truth(condition)
        return None if holds is False else Skip(_MARKS[name], self.at(mark), None if holds else condition)

    def _run(self, function: Term, holder: _Holder, body: Body) -> None:
        own = self._decorators(function, holder.scope)
        body.skips += filter(None, map(self._skip_of, own))
        marks = [*holder.marks, *own]
        fixtures = self._fixtures_in(holder)
        wanted = [each.text for each in function.kids[0].kids]
        tables = [self._rows(mark) for mark in marks if chain(mark)[-1] in ("parametrize", "expand")]
        tables += [self._fixture_rows(fixtures[name], name) for name in wanted if name in fixtures]
        for _, rows in zip(range(_MAX_ROWS), product(*filter(None, tables)), strict=False):
            self.starting(body, holder.scope, rows[0][0] if rows else None)
            values = {name: value for _, row in rows for name, value in row.items()}
            for mark in marks:
                if mark.op == "call" and "patch" in chain(mark):
                    self.recognise(mark, mark)
            self._follow(_SET_UPS)
            for name, fixture in fixtures.items():
                if name in wanted or b"autouse=True" in Place(fixture.code, fixture).source:
                    values.setdefault(name, self._provide(name, fixtures, values, 0))
            first = len(body.checks)
            self.escapes = tuple(
                Escape("caught", Place(mark.code, mark))
                for mark in own
                if isinstance(mark, Closure) and _catches(mark.function)
            )
            self.enter(function, [values[name] for name in values if name.isdecimal()], values)
            self.escapes = ()
            self.count_row(first)
            self._follow(_TEAR_DOWNS)

    def _fixtures_in(self, holder: _Holder) -> dict[str, Closure]:
        if holder.names not in self._fixtures:
            own = holder.scope.maps[0] if holder.names else holder.scope
            found = {
                name.removeprefix("self."): value
                for name, value in own.items()
                if isinstance(value, Closure)
                and b"fixture" in Place(value.code, value).source.partition(b"def ")[0]
            }
            outer = holder._replace(names=holder.names[:-1], scope=holder.scope.parents)
            self._fixtures[holder.names] = {**(self._fixtures_in(outer) if holder.names else {}), **found}
        return self._fixtures[holder.names]

    def _follow(self, methods: Sequence[str]) -> None:
        for name in methods:
            if isinstance(method := self.scope.get(f"self.{name}"), Closure):
                self.enter(method.function, [], {})
                self.escapes = ()

    def _provide(self, name: str, fixtures: dict[str, Closure], values: dict[str, Term], depth: int) -> Term:
        needed = [each.text for each in fixtures[name].function.kids[0].kids if each.text in fixtures]
        for other in needed if depth < 4 else ():
            if other not in values and other != name:
                values[other] = self._provide(other, fixtures, values, depth + 1)
        self.scope["self.param"] = values.get(f"{name}.param", Term("name", "param"))
        result = self.call(fixtures[name], [], values)
        return Term("name", name) if result is None or result is NOTHING else self.held(result)

    def _fixture_rows(self, fixture: Closure, name: str) -> list[Row]:
        marks = [mark for mark in self._decorators(fixture.function, fixture.scope) if mark.op == "call"]
        tables = [keywords(mark).get("params", NOTHING) for mark in marks]
        return [(self.at(row), {f"{name}.param": row}) for table in tables for row in rows_of(table)]

    def _rows(self, mark: Term) -> list[Row]:
        given = [*positional(mark), *keywords(mark).values()] if mark.op == "call" else []
        if chain(mark)[-1] == "expand" and given:  # the package `parameterized`
            return [
                (self.at(row), {str(n): cell for n, cell in enumerate(row.kids or [row])})
                for row in rows_of(given[0])
            ]
        if len(given) < 2:
            return []
        names = [each.text for each in given[0].kids] or given[0].text.replace(",", " ").split()
        rows: list[Row] = []
        for row in rows_of(given[1]):
            is_param = row.op == "call" and chain(row)[-1] == "param"
            marks = keywords(row).get("marks", NOTHING) if is_param else NOTHING
            skips = map(self._skip_of, marks.kids if marks.op == "list" else [marks])
            if not any(skip and skip.condition is None for skip in skips):
                cells = positional(row) if is_param else row.kids if row.op == "list" and names[1:] else [row]
                rows.append((self.at(row), dict(zip(names, cells, strict=False))))
        return rows or [(None, {name: Term("item", name, given[1:2]) for name in names})]


def _catches(decorator: Term) -> bool:
    return any(part.op == "handler" and not fails_again(part) for part in decorator.walk())


def _is_fixture(function: Term) -> bool:
    return any(chain(mark)[-1] == "fixture" for mark in function.kids[2].kids)


def _definitions(block: Term, branch: Term | None = None) -> Iterator[tuple[Term, Term | None]]:
    """Each with the `if` that it stands in."""
    for statement in block.kids if block.op == "block" else [block]:
        if statement.op in ("function", "class"):
            yield statement, branch
        elif statement.op == "if":
            for side in statement.kids[1:]:
                yield from _definitions(side, statement)

"""Find the tests of a JavaScript or TypeScript file, and what skips or mocks them."""

from collections.abc import Sequence
from functools import partial

from guard.code.failing import fails_again
from guard.code.files import Code, Place
from guard.code.terms import NOTHING, Imported, Term, chain, entries, truth
from guard.outline.evaluation import Closure, Evaluation, Helpers, Scope
from guard.outline.javascript_assertions import claims_in, query_claim
from guard.outline.model import Body, Escape, Mock, Skip, Test
from guard.outline.tables import rows_of

_TESTS = {"test", "it", "specify", "xit", "xtest", "xspecify", "fit"}
_SUITES = {"describe", "suite", "context", "xdescribe", "xcontext", "fdescribe"}
_HOOKS = {"beforeEach", "beforeAll", "before", "afterEach", "afterAll", "after", "setup", "teardown"}
_SKIPPING = {
    **dict.fromkeys(
        ("skip", "fixme", "ignore", "xit", "xtest", "xspecify", "xdescribe", "xcontext"), "is skipped"
    ),
    **dict.fromkeys(("fails", "failing", "fail", "expectFailure"), "is expected to fail"),
    "todo": "is marked as still to do",
}
_FACTORIES = ("each", "for", "skipIf", "runIf", "if")
_MODIFIERS = {*_SKIPPING, *_FACTORIES, "only", "concurrent", "sequential", "serial", "parallel", "describe"}
_RUNNERS = {
    "vitest",
    "@jest/globals",
    "test",
    "mocha",
    "chai",
    "bun:test",
    "@playwright/test",
    "ava",
    "tape",
    "uvu",
}
_ASSERTS = {"assert", "assert/strict", "uvu/assert", "power-assert"}
_MODULE_MOCKS = ("mock", "doMock", "unstable_mockModule", "setMock", "module")
_FAKING = ("mockReturn", "mockImplementation", "mockResolved", "mockRejected", "returnValue", "callFake")


class JavaScript(Evaluation):
    def __init__(self, code: Code, helpers: Helpers) -> None:
        super().__init__(code, helpers)
        self._suites: tuple[str, ...] = ()
        self._marks: list[Skip] = []
        self._is_focused = self._is_in_test = False
        self._declared: dict[tuple[Term, tuple[str, ...]], Test] = {}

    def collect(self) -> None:
        self._is_in_test = True

    def imported(self, module: str, export: str) -> Term:
        library = module.removeprefix("node:")
        if library in _ASSERTS:
            asserts = Term("name", "assert")
            asserts = Term("attr", "strict", [asserts]) if library != "assert" else asserts
            return Term("attr", export, [asserts]) if export else asserts
        if library in _RUNNERS and (export or library in ("test", "ava", "tape")):
            return Term("name", export or "test")
        return super().imported(module, export)

    def assign_to(self, target: Term, value: Term, written: Term) -> None:
        names = chain(target)
        if names == ["module", "exports"]:
            self.scope.update(entries(value), default=value)
        elif names[-2:-1] == ["exports"]:
            self.scope[target.text] = value
        else:
            super().assign_to(target, value, written)

    def on_pair(self, term: Term) -> Term:
        key, value = term.kids
        is_export = value.op == "function" and not self._is_in_test and not self._suites
        return term.with_kids(
            [self.evaluate(key), self.closure(value) if is_export else self.evaluate(value)]
        )

    def statement(self, term: Term) -> None:
        names = chain(term) if term.op == "call" else []
        is_dropped = (
            "resolves" in names
            or "rejects" in names
            or ("then" in names and "done" not in self.scope and self._is_in_test)
        )
        with self.escaping(Escape("not awaited", self.at(term)) if is_dropped else None):
            self._alone(self.evaluate(term), term)

    def on_return(self, term: Term) -> Term:
        if term.kids[0].op == "attr":
            self._alone(self.evaluate(term.kids[0]), term)
        return super().on_return(term)

    def _alone(self, value: Term, written: Term) -> None:
        if value.op == "attr" and (found := claims_in(value)):
            self.check(found[0], written, found[1])
        elif claim := query_claim(value):
            self.check([claim], written)

    def on_call(self, term: Term) -> Term:
        written, *given = term.kids
        method = written.text if written.op == "attr" else ""
        if method == "catch" and given and given[0].op == "function" and not fails_again(given[0]):
            with self.escaping(Escape("caught", self.at(given[0]))):
                callee = self.evaluate(written)
        else:
            callee = self.closure(written) if written.op == "function" else self.evaluate(written)
        if (
            method in ("forEach", "map")
            and callee.op == "attr"
            and isinstance(turn := self._function(given[:1]), Closure)
        ) and (method == "forEach" or rows_of(callee.kids[0])):
            results: list[Term] = []
            self.loop(callee.kids[0], lambda item: results.append(self.call(turn, [item]) or NOTHING))
            return Term("list", "", results, term.start, term.end)
        chosen = callee.kids[1:] if callee.op == "if" else [callee]
        names = [name for each in chosen for name in chain(each)]
        if names == ["require"] and given and given[0].op == "str":
            self.modules.append(given[0].text)
            return self.imported(given[0].text, "")
        if self._declares(names, callee, term):
            return NOTHING
        is_late = names == ["setTimeout"] and not {"done", "$0"} & {
            getattr(self.scope.get(name), "text", "") for name in ("done", "resolve", "r")
        }
        with self.escaping(Escape("not awaited", self.at(term)) if is_late else None):
            return self.apply(callee, term)

    def _function(self, given: Sequence[Term]) -> Term | None:
        for each in reversed(given):
            if each.op == "function":
                return self.closure(each)
            if each.op == "name" and isinstance(value := self.evaluate(each), Closure):
                return value
        return None

    def _declares(self, names: list[str], callee: Term, call: Term) -> bool:
        """Follow a call that declares a test, a suite or a hook."""
        given = call.kids[1:]
        if names[0] == "Deno" or (names[1:2] == ["test"] and names[0] == "t"):
            names = names[1:]
        if not names or (names[-1] in _FACTORIES and callee.op != "call"):
            return False
        if names[-1] in _HOOKS and len(names) <= 2 and (names[0] in _TESTS or len(names) == 1):
            if isinstance(hook := self._function(given), Closure):
                self._hook(hook)
            return hook is not None
        if names[0] not in _TESTS | _SUITES or not set(names[1:]) <= _MODIFIERS | _TESTS | _SUITES:
            return False
        function = self._function(given[1:] or given)
        if not given or (function is None and given[0].op not in ("str", "template") and len(given) < 3):
            if names[-1] in _SKIPPING:  # Playwright's `test.skip(condition)`
                self.skip(_SKIPPING[names[-1]], call, self.evaluate(given[0]) if given else None)
            return names[-1] in _SKIPPING
        self._declare(names, callee, call, function)
        return True

    def _hook(self, hook: Closure) -> None:
        """What a hook assigns, its suite's tests see."""
        escapes, first = self.escapes, len(self.body.skips)
        self.enter(hook.function, [], {})
        self.escapes = escapes
        if not self._is_in_test:
            self._marks = [*self._marks, *self.body.skips[first:]]

    def _declare(self, names: list[str], callee: Term, call: Term, function: Term | None) -> None:
        given, is_suite = call.kids[1:], not _SUITES.isdisjoint(names)
        title = given[0].text if given[0].op == "str" else self.at(given[0]).quote.strip("`")
        options = {
            name: value
            for each in given[1:]
            if each.op == "dict"
            for name, value in entries(self.evaluate(each)).items()
        }
        marks = [*self._marks, *self._own_marks(names, callee, call, options)]
        is_focused = self._is_focused or bool({"only", "fit", "fdescribe"} & {*names}) or "only" in options
        is_table = callee.op == "call" and not {"each", "for"}.isdisjoint(names)
        rows = self._rows(callee, spreads="each" in names) if is_table else [(self.row, [])]
        if self._is_in_test:  # a subtest
            if isinstance(function, Closure) and not marks:
                self.call(function, [Term("name", "t")])
        elif is_suite and isinstance(function, Closure) and function.function.kids[1].kids:
            outer = self._suites, self._marks, self._is_focused, self.row
            for self.row, values in rows:
                self._suites, self._marks, self._is_focused = (*outer[0], title), marks, is_focused
                self.call(function, values)
            self._suites, self._marks, self._is_focused, self.row = outer
        elif not is_suite or not self.code.whole:  # A snippet may hold a suite's first line alone.
            if (test := self._declared.get((call, self._suites))) is None:
                test = self._declared[call, self._suites] = Test(title, self._suites, self.at(call))
                test.marks, test.is_focused = marks, is_focused
                self.tests.append(test)
            elif any(mark.condition is None for mark in marks) and not test.marks:
                return  # The loop around it passes over this row.
            test.runs += [
                partial(self._run, self.scope, function or Term("list", "", given[1:]), *row) for row in rows
            ]

    def _own_marks(self, names: list[str], callee: Term, call: Term, options: dict[str, Term]) -> list[Skip]:
        place = self.at(Term("call", "", (), call.start, call.kids[1].end))
        conditions: list[tuple[str, Term | None]] = []
        if callee.op == "if":  # `(condition ? it : it.skip)(...)`
            conditions.append(("is skipped", callee.kids[0]))
        else:
            conditions += [(_SKIPPING[name], None) for name in names if name in _SKIPPING]
        while callee.op in ("call", "attr"):
            name = chain(callee.kids[0])[-1] if callee.op == "call" and callee.kids[1:] else ""
            if name in ("skipIf", "runIf", "if"):
                conditions.append(
                    (
                        "is skipped",
                        callee.kids[1] if name == "skipIf" else Term("op", "not", callee.kids[1:2]),
                    )
                )
            callee = callee.kids[0]
        conditions += [(_SKIPPING[name], value) for name, value in options.items() if name in _SKIPPING]
        if len(call.kids) == 2 and call.kids[1].op != "function" and not conditions:
            conditions.append(("has no body", None))
        marks = [
            Skip(
                how,
                self.at(call) if options else place,
                None if condition is None or truth(condition) else condition,
            )
            for how, condition in conditions
            if condition is None or truth(condition) is not False
        ]
        return marks + [
            Skip("may not be declared", escape.place, escape.condition)
            for escape in self.escapes
            if escape.how != "caught"
        ]

    def _rows(self, factory: Term, spreads: bool) -> list[tuple[Place | None, Sequence[Term]]]:
        table = factory.kids[1] if factory.kids[1:] else NOTHING
        if rows := rows_of(table):
            return [(self.at(row), row.kids if spreads and row.op == "list" else [row]) for row in rows]
        written = self.at(table).source.decode(errors="replace")
        if not written.startswith("`"):
            return [(self.row, [Term("item", str(place), [table]) for place in range(6)])]
        columns = [Term("str", name.strip()) for name in written[1:].strip().partition("\n")[0].split("|")]
        cells = [cell for cell in table.kids if cell.op != "str" or cell.text.strip(" |\n\t")]
        lines = [cells[first : first + len(columns)] for first in range(1, len(cells), len(columns))]
        return [
            (
                self.at(Term("list", "", line, line[0].start, line[-1].end)),
                [Term("dict", "", [Term("pair", "", pair) for pair in zip(columns, line, strict=False)])],
            )
            for line in lines
        ]

    def on_template(self, term: Term) -> Term:
        """A table in a template keeps its cells apart."""
        is_table = (
            term.kids[0].op == "str" and term.kids[0].text.startswith("\n") and "|" in term.kids[0].text
        )
        return self.parts(term) if is_table else super().on_template(term)

    def _run(
        self, scope: Scope, function: Term, row: Place | None, values: Sequence[Term], body: Body
    ) -> None:
        self.starting(body, scope, row)
        first = len(body.checks)
        if isinstance(function, Closure):
            context = function.function.kids[0].kids[:1]
            self.call(
                function, values or [Term("name", "done" if each.text == "done" else "t") for each in context]
            )
        else:
            for wrapped in self.evaluate(function).kids:
                self.expanded(wrapped)
        self.count_row(first)

    def recognise(self, call: Term, written: Term) -> bool:
        names, given = chain(call.kids[0]), call.kids[1:]
        if found := claims_in(call):
            self.check(found[0], written, found[1])
            self._catch_inner_checks(found[1], written)
            return True
        name = names[-1]
        if (name in ("skip", "todo") and names[:-1] in (["this"], ["t"])) or names == ["pending"]:
            condition = given[0] if given and given[0].op != "str" and not truth(given[0]) else None
            self.skip(_SKIPPING.get(name, "is skipped"), written, condition)
            return True
        self._record_mock(call, names, written)
        return names[0] in ("expect", "console")

    def _catch_inner_checks(self, matcher: str, written: Term) -> None:
        """In `expect(() => expect(a).toBe(b)).toThrow()` the inner assertion has to fail."""
        if "hrow" in matcher and "not" not in chain(written) and "Not" not in matcher:
            checks = self.body.checks
            for place in range(len(checks) - 2, -1, -1):
                if (
                    checks[place].place.code is not self.code
                    or checks[place].place.term.start <= written.start
                ):
                    break
                if checks[place].place.term.end < written.end:
                    checks[place] = checks[place]._replace(escapes=(Escape("caught", self.at(written)),))

    def _record_mock(self, call: Term, names: list[str], written: Term) -> None:
        name, given = names[-1], call.kids[1:]
        if name in _MODULE_MOCKS and names[-2:-1] in (["jest"], ["vi"], ["mock"]) and given:
            module = given[0].module if isinstance(given[0], Imported) else given[0].text
            source = self.at(written).source
            if any(
                word in source
                for word in (b"requireActual", b"importActual", b"importOriginal", b"spy: true")
            ):
                exports = [key for part in written.walk() for key in entries(part)]
            else:
                exports = [""]
            self.body.mocks += [Mock(module, export, self.at(written)) for export in exports]
        elif name.startswith(_FAKING):
            spy = call.kids[0]
            while spy.op in ("attr", "call") and not (spy.op == "call" and spy.kids[0].text == "spyOn"):
                spy = spy.kids[0]
            if spy.op == "call" and spy.kids[2:]:
                self.mock(spy.kids[1], spy.kids[2].text, written)
        elif given[1:] and (
            name in ("stub", "replace", "replaceProperty") or (name == "method" and given[2:])
        ):
            self.mock(given[0], given[1].text, written)

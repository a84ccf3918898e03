"""Follow a test file's code without running it: put in constants, expand helpers and unroll tables."""

from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager

from guard.code.failing import fails_again, only_fails
from guard.code.files import Code, Place
from guard.code.terms import (
    NOTHING,
    SCALARS,
    Imported,
    Term,
    chain,
    entries,
    folded,
    keywords,
    positional,
    truth,
)
from guard.outline.claims import claims_of
from guard.outline.model import Body, Check, Claim, Escape, Mock, Outline, Skip, Test
from guard.outline.tables import rows_of
from plumbing.errors import SpecrouteError

Scope = ChainMap[str, Term]
Helpers = Callable[[Code, str], Outline | None]
"""Finds the test helper that a file imports under a module's name."""

_MAX_CALL_DEPTH = 16
_STEPS_FOR_ANY_FILE, _STEPS_PER_BYTE = 60_000, 4
_SELVES = ("self", "this", "cls", "request")


class Closure(Term):
    __slots__ = ("code", "function", "scope")

    def __init__(self, function: Term, scope: Scope, code: Code) -> None:
        super().__init__("closure", "", (), function.start, function.end)
        self.function, self.scope, self.code = function, scope, code


class Variable(Term):
    """A list or an object in a variable. The code under test may change it, so its items are not known."""

    __slots__ = ()


class Evaluation:
    """A method `on_OP` evaluates the terms of that kind. A language adds its tests and assertions."""

    def __init__(self, code: Code, helpers: Helpers) -> None:
        self.code, self.scope, self.body = code, Scope(), Body()
        self.tests: list[Test] = []
        self.modules: list[str] = []
        self.escapes: tuple[Escape, ...] = ()
        self.row: Place | None = None
        self._helpers = helpers
        self._anchor: Place | None = None
        self._calls: list[Term] = []
        self._returned: list[Term] = []
        self._steps_left = _STEPS_FOR_ANY_FILE + _STEPS_PER_BYTE * len(code.data)
        self._evaluators: dict[str, Callable[[Term], Term]] = {}

    def outline(self) -> Outline:
        outside = self.body
        self.evaluate(self.code.tree)
        if not self.code.whole:  # A snippet may change the value that an assertion outside it compares with.
            for name, value in self.scope.items():
                if name.lower().startswith(("expected", "want")):
                    self.check([Claim(Term("name", name), "equals", value)], value)
        self.collect()
        return Outline(self.code, self.tests, outside, dict(self.scope), self.modules)

    def collect(self) -> None:
        """Finish the list of tests, once the file's top level has been followed."""

    def recognise(self, call: Term, written: Term) -> bool:
        """Record a call that asserts, skips or mocks. True if it is no step of the test."""
        raise NotImplementedError

    def evaluate(self, term: Term) -> Term:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise SpecrouteError("its tables and helpers expand to too many cases")
        if term.op in SCALARS:
            return term
        if (evaluator := self._evaluators.get(term.op)) is None:
            evaluator = self._evaluators[term.op] = getattr(self, f"on_{term.op}", self.parts)
        return evaluator(term)

    def parts(self, term: Term) -> Term:
        return term.with_kids([self.evaluate(kid) for kid in term.kids]) if term.kids else term

    def at(self, term: Term) -> Place:
        return Place(self.code, term)

    def check(self, claims: Sequence[Claim], written: Term, spelling: str = "") -> None:
        place = self.at(written)
        self.body.checks += [
            Check(claim, place, self.escapes, self.row, spelling, self._anchor) for claim in claims
        ]

    def count_row(self, first_check: int) -> None:
        """A row is a demand even where no assertion is to be seen, as in a snippet."""
        if self.row and len(self.body.checks) == first_check:
            row = self.row.term
            *inputs, last = row.kids if row.op == "list" and row.kids[1:] else [row, NOTHING]
            self.check([Claim(Term("list", "", inputs), "equals", last)], NOTHING)

    def skip(self, how: str, written: Term, condition: Term | None = None) -> None:
        around = next((escape.condition for escape in reversed(self.escapes) if escape.condition), None)
        self.body.skips.append(Skip(how, self.at(written), condition or around))

    def mock(self, target: Term, name: str, written: Term) -> None:
        """Record that the attribute `name` of `target` is replaced."""
        while target.op in ("attr", "call"):
            target = target.kids[0]
        if isinstance(target, Imported):
            self.body.mocks.append(Mock(target.module, name, self.at(written)))

    def starting(self, body: Body, scope: Scope, row: Place | None) -> None:
        self.body, self.scope, self.row, self.escapes = body, scope.new_child(), row, ()

    @contextmanager
    def escaping(self, escape: Escape | None) -> Iterator[None]:
        """An early return inside it goes on guarding what follows."""
        self.escapes += (escape,) if escape else ()
        yield
        self.escapes = tuple(each for each in self.escapes if each is not escape)

    # Names

    def on_name(self, term: Term) -> Term:
        for names in self.scope.maps:
            if term.text in names:
                return names[term.text]
        return term

    def on_attr(self, term: Term) -> Term:
        holder = term.kids[0]
        if holder.op == "name" and holder.text in _SELVES and (own := self.scope.get(f"self.{term.text}")):
            return own
        return self.member(self.evaluate(holder), term.text, term)

    def member(self, holder: Term, name: str, written: Term) -> Term:
        if isinstance(holder, Imported) and holder.is_module:
            return self.imported(holder.module, name)
        if holder.op == "dict" and not isinstance(holder, Variable) and name in (known := entries(holder)):
            return known[name]
        return Term("attr", name, [holder], written.start, written.end)

    def on_index(self, term: Term) -> Term:
        holder, key = map(self.evaluate, term.kids)
        if key.op == "str":
            return self.member(holder, key.text, term)
        is_known = holder.op == "list" and not isinstance(holder, Variable)
        if is_known and key.op == "num" and key.text.isdecimal() and int(key.text) < len(holder.kids):
            return holder.kids[int(key.text)]
        return term.with_kids([holder, key])

    def imported(self, module: str, export: str) -> Term:
        helper = self._helpers(self.code, module)
        value = helper and helper.names.get(export or "default")
        return value if value and (export or value.op == "closure") else Imported(module, export)

    def on_import(self, term: Term) -> Term:
        self.modules += filter(None, [term.text])
        for alias in term.kids if term.text else ():
            local, value = alias.kids[0].text, self.imported(term.text, alias.text)
            is_unsure = isinstance(value, Imported) and not self.code.whole and not self.code.is_python
            self.scope[local] = Imported(term.text, local) if is_unsure else value
        return NOTHING

    def on_assign(self, term: Term) -> Term:
        target, written = term.kids
        if written is NOTHING:
            return NOTHING
        value = self.closure(written) if written.op == "function" else self.evaluate(written)
        if target.op in ("attr", "index") and target.kids[0].text not in _SELVES:
            self.assign_to(target, value, term)
        else:
            self.bind(target, value, is_variable=True)
        return NOTHING

    def assign_to(self, target: Term, value: Term, written: Term) -> None:
        holder = self.evaluate(target.kids[0])
        if target.op == "attr":
            self.mock(holder, target.text, written)
        self.body.steps.append(
            Term("assign", "", [self.evaluate(target), self.expanded(value)], written.start, written.end)
        )

    def on_update(self, term: Term) -> Term:
        step = self.parts(term)
        self.body.steps.append(step)
        if term.kids[0].op == "name":
            self.scope[term.kids[0].text] = term.kids[0]
        return step

    def held(self, value: Term) -> Term:
        is_mutable = value.op in ("list", "dict")
        return Variable(value.op, "", value.kids, value.start, value.end) if is_mutable else value

    def bind(self, target: Term, value: Term, is_variable: bool = False) -> None:
        if target.op in ("name", "attr"):
            name = target.text if target.op == "name" else f"self.{target.text}"
            self.scope[name] = self.held(value) if is_variable else value
        elif target.op in ("default", "spread"):
            self.bind(target.kids[0], value, is_variable)
        elif target.op == "list":
            for place, part in enumerate(target.kids):
                is_known = value.op == "list" and place < len(value.kids) and part.op != "spread"
                item = value.kids[place] if is_known else Term("index", "", [value, Term("num", str(place))])
                self.bind(part, item, is_variable)
        else:
            for name, part in entries(target).items():
                self.bind(part, self.member(value, name, part), is_variable)

    # Values

    def on_await(self, term: Term) -> Term:
        return self.evaluate(term.kids[0])

    def on_yield(self, term: Term) -> Term:
        self._returned.append(self.evaluate(term.kids[0]) if term.kids else NOTHING)
        return NOTHING

    def on_template(self, term: Term) -> Term:
        parts = [self.evaluate(kid) for kid in term.kids]
        if all(part.op in ("str", "num") and len(part.text) < 10_000 for part in parts):
            return Term("str", "".join(part.text for part in parts), (), term.start, term.end)
        return term.with_kids(parts)

    def on_list(self, term: Term) -> Term:
        items: list[Term] = []
        for item in map(self.evaluate, term.kids):
            is_spread = item.op == "spread" and item.kids[0].op == "list" and item.kids[0].kids
            items += item.kids[0].kids if is_spread else [item]
        self._steps_left -= len(items)
        return term.with_kids(items)

    def on_dict(self, term: Term) -> Term:
        return term.with_kids(
            sorted(map(self.evaluate, term.kids), key=lambda pair: pair.kids[0].text if pair.kids else "")
        )

    def on_op(self, term: Term) -> Term:
        if term.text in ("and", "or") and len(term.kids) == 2:
            left = self.evaluate(term.kids[0])
            with self.escaping(Escape("branch", self.at(term), left)):
                return term.with_kids([left, self.evaluate(term.kids[1])])
        return folded(self.parts(term))

    # Control

    def on_block(self, term: Term) -> Term:
        for statement in term.kids:  # A function may be called above its definition.
            if statement.op == "function" and statement.text:
                self.scope[statement.text] = self.closure(statement)
        for statement in term.kids:
            if statement.op != "function":
                self.statement(statement)
            elif self.code.is_python:  # There it also replaces what an import above it bound.
                self.scope[statement.text] = self.closure(statement)
                self.body.steps += [] if term is self.code.tree else [statement]
        return NOTHING

    def statement(self, term: Term) -> None:
        self.evaluate(term)

    def on_class(self, term: Term) -> Term:
        self.scope[term.text] = Term("name", term.text)
        self.body.steps.append(term)
        return term

    def on_return(self, term: Term) -> Term:
        self._returned.append(self.evaluate(term.kids[0]))
        return self.on_continue(term)

    def on_continue(self, term: Term) -> Term:
        branch = next((escape for escape in reversed(self.escapes) if escape.how == "branch"), None)
        self.escapes += (
            Escape("return", branch.place, branch.condition) if branch else Escape("return", self.at(term)),
        )
        return NOTHING

    def on_assert(self, term: Term) -> Term:
        self.check(claims_of(self.evaluate(term.kids[0])), term, "assert")
        return NOTHING

    def on_if(self, term: Term) -> Term:
        condition = self.evaluate(term.kids[0])
        holds = truth(condition)
        if holds is not None and (self.row or self._calls) and truth(term.kids[0]) is None:
            return self.evaluate(term.kids[1 if holds else 2])
        if only_fails(term.kids[1]):
            self.check(claims_of(condition, negated=True), term)
            return self.evaluate(term.kids[2])
        # A condition that was just asserted only narrows a type.
        asserted = {check.claim.subject.key for check in self.body.checks[-20:] if not check.escapes}
        is_certain = (
            holds
            or only_fails(term.kids[2])
            or all(claim.subject.key in asserted for claim in claims_of(condition))
        )
        branches = []
        for branch in term.kids[1:]:
            with self.escaping(None if is_certain else Escape("branch", self.at(term), condition)):
                branches.append(self.evaluate(branch))
        if is_certain:
            self.escapes = tuple(
                escape for escape in self.escapes if not term.start <= escape.place.term.start < term.end
            )
        return term.with_kids([condition, *branches])

    def on_for(self, term: Term) -> Term:
        target, iterable, body = term.kids

        def turn(item: Term) -> None:
            self.bind(target, item)
            self.evaluate(body)

        is_empty = iterable.op == "list" and not iterable.kids
        with self.escaping(Escape("branch", self.at(term), iterable) if is_empty else None):
            self.loop(self.evaluate(iterable), turn)
        return NOTHING

    def on_while(self, term: Term) -> Term:
        self.loop(self.evaluate(term.kids[0]), lambda _: self.evaluate(term.kids[1]))
        return NOTHING

    def loop(self, iterable: Term, turn: Callable[[Term], object]) -> None:
        outer = self.scope, self.row, self.escapes
        rows = rows_of(iterable)
        for item in rows or [Term("item", "", [iterable])]:
            self.scope, self.row = self.scope.new_child(), self.at(item) if rows else self.row
            turn(item)
            self.scope, self.row, self.escapes = outer

    def on_try(self, term: Term) -> Term:
        body, following, *handlers = term.kids
        silent = next((handler for handler in handlers if not fails_again(handler.kids[1])), None)
        with self.escaping(Escape("caught", self.at(silent)) if silent else None):
            self.evaluate(body)
        for handler in handlers:
            caught = Term("caught", "", [self.evaluate(handler.kids[0])])
            with self.escaping(Escape("branch", self.at(handler), caught)):
                self.evaluate(handler.kids[1])
        return self.evaluate(following)

    # Calls

    def closure(self, function: Term) -> Closure:
        return Closure(function, self.scope, self.code)

    def on_function(self, term: Term) -> Term:
        return self.expanded(self.closure(term))

    def expanded(self, value: Term) -> Term:
        """A function that is handed on will be called. It stands for what it does and returns."""
        if not isinstance(value, Closure):
            return value
        first = len(self.body.steps)
        unknown = [Term("name", f"${place}") for place in range(len(value.function.kids[0].kids))]
        result = self.call(value, unknown) or NOTHING
        steps = self.body.steps[first:]
        last = [] if result is NOTHING or (steps and steps[-1] is result) else [result]
        return Term("callback", "", [*steps, *last], value.start, value.end)

    def call(
        self,
        closure: Closure,
        given: Sequence[Term],
        named: dict[str, Term] | None = None,
        written: Term | None = None,
    ) -> Term | None:
        """What the function returns, if that is one thing."""
        if len(self._calls) >= _MAX_CALL_DEPTH or closure.function in self._calls:
            return None
        outer = self.scope, self.code, self.escapes, self._returned, self._anchor
        if written is not None:
            self._anchor = self._anchor or self.at(written)
        self.scope, self.code, self._returned = closure.scope.new_child(_own(self.scope)), closure.code, []
        self._calls.append(closure.function)
        self.enter(closure.function, given, named or {})
        self._calls.pop()
        returned = self._returned
        self.scope, self.code, self.escapes, self._returned, self._anchor = outer
        return returned[0] if len(returned) == 1 else None if returned else NOTHING

    def enter(self, function: Term, given: Sequence[Term], named: dict[str, Term]) -> None:
        """Follow a function's body in the present scope."""
        parameters = [each for each in function.kids[0].kids if each.text not in ("self", "cls", "this")]
        for place, parameter in enumerate(parameters):
            name = (parameter.kids[0] if parameter.op == "default" else parameter).text
            if parameter.op == "spread":
                self.bind(parameter, Term("list", "", given[place:]))
            elif place < len(given) or name in named:
                self.bind(parameter, given[place] if place < len(given) else named[name])
            else:
                self.bind(
                    parameter,
                    self.evaluate(parameter.kids[1]) if parameter.op == "default" else Term("name", name),
                )
        self.evaluate(function.kids[1])

    def on_call(self, term: Term) -> Term:
        written = term.kids[0]
        return self.apply(self.closure(written) if written.op == "function" else self.evaluate(written), term)

    def apply(self, callee: Term, term: Term) -> Term:
        if isinstance(callee, Closure):
            given = [
                self.closure(kid) if kid.op == "function" else self.evaluate(kid) for kid in term.kids[1:]
            ]
            call = term.with_kids([Term("name", chain(term.kids[0])[-1]), *given])
            result = self.call(callee, positional(call), keywords(call), term)
            return call if result is None or result is NOTHING else result
        call = term.with_kids([callee, *[self.expanded(self.evaluate(kid)) for kid in term.kids[1:]]])
        if callee.op == "name" and callee.text == "len" and len(call.kids) == 2:
            return Term("attr", "length", call.kids[1:], term.start, term.end)
        if not self.recognise(call, term):
            self.body.steps.append(call)
        return call


def _own(scope: Scope) -> MutableMapping[str, Term]:
    """The attributes of `self`, which a method shares with its caller."""
    return {
        name: value for names in scope.maps[-2::-1] for name, value in names.items() if name[:5] == "self."
    }

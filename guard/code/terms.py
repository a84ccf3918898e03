"""The tree that both languages are read into.

| op | text | kids |
|---|---|---|
| str, num, regex, const | the value; a const is true, false, null or undefined | |
| name | the name | |
| attr | the attribute | the object |
| index | | the object, the key |
| call | | the callee, the arguments |
| keyword | its name | the value |
| list, template, block | | the items |
| dict | | pairs, each with a key and a value |
| op | the operator | the operands |
| if | | the condition, and the two branches |
| assign | `declare`, or empty | the target, the value |
| for | | the target, the iterable, the body |
| try | | the body, what always follows, the handlers |
| with | | the body, the items |
| function | its name | the parameters, the body, the decorators |
| class | its name | the bases, the body, the decorators |
| import | the module | aliases, each with an export as its text and the local name as its kid |

Anything else keeps the grammar's name for it, and its named children.
"""

import operator
from collections.abc import Callable, Iterator, Sequence

SCALARS = ("str", "num", "const", "regex")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Term:
    __slots__ = ("_key", "end", "kids", "op", "start", "text")

    def __init__(
        self, op: str, text: str = "", kids: "Sequence[Term]" = (), start: int = 0, end: int = 0
    ) -> None:
        self.op, self.text, self.kids, self.start, self.end = op, text, kids, start, end
        self._key = 0

    @property
    def key(self) -> int:
        """Equal for terms that say the same. Only comparable within one process."""
        if not self._key:
            self._key = hash((self.op, self.text, *[kid.key for kid in self.kids]))
        return self._key

    def with_kids(self, kids: "Sequence[Term]") -> "Term":
        return Term(self.op, self.text, kids, self.start, self.end)

    def walk(self) -> "Iterator[Term]":
        """Itself and all that it holds. A value that is used many times comes once."""
        seen, pending = set(), [self]
        while pending:
            term = pending.pop()
            if id(term) not in seen:
                seen.add(id(term))
                yield term
                pending += term.kids[::-1]


class Function(Term):
    """Its parts are read when first needed, so that a test that did not change costs almost nothing."""

    __slots__ = ("_read",)

    def __init__(self, name: str, read: Callable[[], Sequence[Term]], start: int, end: int) -> None:
        self.op, self.text, self.start, self.end, self._key, self._read = (
            "function",
            name,
            start,
            end,
            0,
            read,
        )

    def __getattr__(self, _: str) -> Sequence[Term]:
        self.kids = self._read()
        return self.kids


class Imported(Term):
    """An export, or a whole module under the last part of its name. Moving the module keeps the key."""

    __slots__ = ("is_module", "module")

    def __init__(self, module: str, export: str = "") -> None:
        super().__init__("imported", export or module_stem(module))
        self.module, self.is_module = module, not export
        self._key = hash(("name", self.text))  # A snippet may lack the import.


NOTHING = Term("block")
TRUE, FALSE, NULL = Term("const", "true"), Term("const", "false"), Term("const", "null")
UNDEFINED = Term("const", "undefined")


def module_stem(module: str) -> str:
    """`./src/cart.js`, `./cart/index.js` and `shop.cart` all give `cart`."""
    if "/" not in module:
        return module.rpartition(".")[2]
    parts = [part.partition(".")[0] for part in module.split("/")]
    return next((part for part in reversed(parts) if part not in ("", "index", "__init__")), "index")


def number(text: str) -> str:
    digits = text.replace("_", "").removesuffix("n")
    for read in (lambda: int(digits, 0), lambda: float(digits)):
        try:
            return str(read()).removesuffix(".0")
        except ValueError:
            continue
    return text


def number_in(term: Term | None) -> float | None:
    try:
        return float(term.text) if term is not None and term.op == "num" else None
    except ValueError:
        return None


def folded(operation: Term) -> Term:
    """`2 * 60` as 120, and two strings as one."""
    if len(operation.kids) != 2 or operation.text not in _ARITHMETIC:
        return operation
    left, right = operation.kids
    if left.op == right.op == "str" and operation.text == "+" and len(left.text) + len(right.text) < 20_000:
        text = left.text + right.text
    elif all(kid.op == "num" and kid.text.isdecimal() and len(kid.text) < 16 for kid in operation.kids):
        text = str(_ARITHMETIC[operation.text](int(left.text), int(right.text)))
    else:
        return operation
    return Term(left.op, text, (), operation.start, operation.end)


def chain(term: Term) -> list[str]:
    """The names along `a.b(c).d`, which are a, b and d."""
    names = []
    while term.op in ("attr", "call", "index", "await"):
        if term.op == "attr":
            names.append(term.text)
        elif term.op == "index" and term.kids[1].op == "str":
            names.append(term.kids[1].text)
        term = term.kids[0]
    names.append(term.text if term.op in ("name", "imported") else "")
    return names[::-1]


def root(term: Term) -> Term:
    while term.op in ("attr", "call", "index", "await"):
        term = term.kids[0]
    return term


def positional(call: Term) -> list[Term]:
    return [argument for argument in call.kids[1:] if argument.op != "keyword"]


def keywords(call: Term) -> dict[str, Term]:
    return {argument.text: argument.kids[0] for argument in call.kids[1:] if argument.op == "keyword"}


def entries(term: Term) -> dict[str, Term]:
    pairs = term.kids if term.op == "dict" else ()
    return {pair.kids[0].text: pair.kids[1] for pair in pairs if pair.op == "pair" and pair.kids[0].text}


def is_literal(term: Term) -> bool:
    return all(part.op in (*SCALARS, "list", "dict", "pair", "keyword") for part in term.walk())


def truth(term: Term) -> bool | None:
    """Whether a condition holds, if the text alone decides it."""
    if term.op in SCALARS:
        return term.text not in ("", "0", "false", "null", "undefined") or (
            term.op == "str" and bool(term.text)
        )
    if term.op != "op":
        return None
    if term.text in ("not", "and", "or"):
        known = [truth(kid) for kid in term.kids]
        if term.text == "not":
            return None if known[0] is None else not known[0]
        decisive = term.text == "or"
        return decisive if decisive in known else None if None in known else not decisive
    if term.text in ("==", "!=", "is", "is not") and all(kid.op in SCALARS for kid in term.kids):
        return (term.kids[0].key == term.kids[-1].key) == (term.text in ("==", "is"))
    return None


def words_in(term: Term) -> set[str]:
    """Its names, attributes and strings."""
    named = ("name", "attr", "imported", "keyword", "str", "function", "class", "alias", "regex")
    return {part.text for part in term.walk() if part.op in named and part.text}

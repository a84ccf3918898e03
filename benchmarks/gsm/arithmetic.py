"""Evaluate a calculator annotation exactly, optionally with other numbers in it."""

import ast
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction

_OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST_EXPRESSION = 200


class Expression:
    """Numbers joined by + - * / and brackets. Anything else raises `ValueError`."""

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST_EXPRESSION:
            raise ValueError("too long for a calculator annotation")
        try:
            self._root = ast.parse(text.strip(), mode="eval").body
        except SyntaxError as error:
            raise ValueError(text) from error
        self.operands = [_number(node) for node in ast.walk(self._root) if isinstance(node, ast.Constant)]

    def value(self, replacements: Mapping[Fraction, Fraction]) -> Fraction:
        return _evaluate(self._root, replacements)


def _number(node: ast.Constant) -> Fraction:
    return Fraction(str(node.value))


def _evaluate(node: ast.expr, replacements: Mapping[Fraction, Fraction]) -> Fraction:
    if isinstance(node, ast.Constant):
        return replacements.get(_number(node), _number(node))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        left, right = _evaluate(node.left, replacements), _evaluate(node.right, replacements)
        if isinstance(node.op, ast.Div) and not right:
            raise ValueError("division by zero")
        return _OPERATIONS[type(node.op)](left, right)
    raise ValueError("not plain arithmetic")

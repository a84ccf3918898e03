"""Read Python into terms. Tree-sitter reads snippets and newer syntax, which `ast` would refuse."""

import itertools
import re

from tree_sitter import Node

from guard.code.lowering import Lowering, joined, unescaped
from guard.code.terms import NOTHING, Function, Term
from linter.python.grammar import parse
from linter.syntax import Syntax

_BRACKET = r"""([][(){}])|#.*|'(?:[^'\\\n]++|\\.)*+'?|"(?:[^"\\\n]++|\\.)*+"?"""
_BARE_COMPARISON = r"\A(?!\s*(?:assert|if|elif|while|return)\b)([^=\n]*==[^\n:]+)\s*\Z"
_DEFINITION = ("def ", "async def ", "class ", "@")


def read(text: str, path: str, whole: bool) -> tuple[Syntax, Term]:
    syntax = parse(text if whole else _completed(text))
    return syntax, _Python(syntax).lower(syntax.root)


def _completed(snippet: str) -> str:
    """Indent a snippet anew, with each definition at the margin, and give each block a body."""
    from guard.code.snippets import balanced

    snippet = re.sub(
        _BARE_COMPARISON, r"assert _ \1" if snippet.lstrip()[:2] == "==" else r"assert \1", snippet
    )
    snippet = balanced(snippet, (token.start() for token in re.finditer(_BRACKET, snippet) if token[1]))
    lines: list[str] = []
    blocks: list[int] = []
    last_opening = ""
    for line in snippet.splitlines():
        if not (code := line.strip()):
            continue
        indent = len(line) - len(line.lstrip())
        while blocks and (indent <= blocks[-1] or code.startswith(_DEFINITION)):
            blocks.pop()
        lines.append(" " * len(blocks) + code)
        last_opening = code if code.startswith(_DEFINITION) else last_opening
        if code.endswith(":") and not code.startswith("#"):
            blocks.append(indent)
            lines.append(" " * len(blocks) + "pass")
    if last_opening.startswith("@"):
        lines.append("def test(): pass")
    elif lines and lines[-1].startswith(("def ", "async def ", "class ")) and ":" not in lines[-1]:
        lines[-1] += ": pass" if "(" in lines[-1] else "(): pass"
    return "\n".join(lines)


class _Python(Lowering):
    ignored = frozenset(
        (
            *("comment", "line_continuation", "pass_statement", "future_import_statement", "string_start"),
            *("string_end", "keyword_separator", "positional_separator", "type_alias_statement"),
        )
    )

    on_identifier = on_dotted_name = Lowering.name
    on_true = on_false = on_none = Lowering.constant
    on_integer = on_float = Lowering.number
    on_list = on_tuple = on_expression_list = on_pattern_list = Lowering.items
    on_tuple_pattern = on_list_pattern = Lowering.items
    on_list_splat = on_list_splat_pattern = on_dictionary_splat = on_dictionary_splat_pattern = (
        Lowering.spread
    )
    on_parenthesized_expression = on_typed_parameter = on_decorator = on_with_item = Lowering.inner
    on_else_clause = on_finally_clause = on_as_pattern_target = on_await = Lowering.inner

    def on_block(self, node: Node) -> Term:
        parts = [
            part for part in self.parts(node) if part.op not in ("str", "ellipsis") and part is not NOTHING
        ]
        return self.make("block", node, "", parts)

    on_module = on_block

    def on_expression_statement(self, node: Node) -> Term:
        parts = self.parts(node)
        return parts[0] if len(parts) == 1 else self.make("list", node, "", parts)

    def on_set(self, node: Node) -> Term:
        return self.make("list", node, "", sorted(self.parts(node), key=lambda item: item.text))

    def on_string(self, node: Node) -> Term:
        is_raw = "r" in self.text(node.children[0]).lower()
        parts = [
            self.make("str", child, self.text(child) if is_raw else unescaped(self.text(child)))
            if child.type == "string_content"
            else self.inner(child)
            for child in node.named_children[1:-1]
        ]
        return joined(parts, node.start_byte, node.end_byte)

    def on_concatenated_string(self, node: Node) -> Term:
        return joined(self.parts(node), node.start_byte, node.end_byte)

    def on_attribute(self, node: Node) -> Term:
        return self.make("attr", node, self.field_text(node, "attribute"), [self.field(node, "object")])

    def on_subscript(self, node: Node) -> Term:
        return self.make("index", node, "", [self.field(node, "value"), self.field(node, "subscript")])

    def on_slice(self, node: Node) -> Term:
        return self.make("slice", node, self.text(node).replace(" ", ""))

    def on_call(self, node: Node) -> Term:
        given = node.child_by_field_name("arguments")
        arguments = [self.lower(given)] if given and given.type != "argument_list" else self.parts(given)
        return self.make("call", node, "", [self.field(node, "function"), *arguments])

    def on_keyword_argument(self, node: Node) -> Term:
        return self.make("keyword", node, self.field_text(node, "name"), [self.field(node, "value")])

    def on_dictionary(self, node: Node) -> Term:
        return self.make("dict", node, "", self.parts(node))

    def on_comparison_operator(self, node: Node) -> Term:
        operators = [" ".join(self.text(each).split()) for each in node.children_by_field_name("operators")]
        sides = self.parts(node)
        links = [
            self.make("op", node, *link) for link in zip(operators, itertools.pairwise(sides), strict=False)
        ]
        return links[0] if len(links) == 1 else self.make("op", node, "and", links)

    def on_binary_operator(self, node: Node) -> Term:
        sides = [self.field(node, "left"), self.field(node, "right")]
        return self.make("op", node, self.field_text(node, "operator"), sides)

    on_boolean_operator = on_binary_operator

    def on_unary_operator(self, node: Node) -> Term:
        return self.unary(node, self.field_text(node, "operator") or "not", self.field(node, "argument"))

    on_not_operator = on_unary_operator

    def on_assignment(self, node: Node) -> Term:
        value = self.field(node, "right")
        return value if value is NOTHING else self.make("assign", node, "", [self.field(node, "left"), value])

    def on_augmented_assignment(self, node: Node) -> Term:
        sides = [self.field(node, "left"), self.field(node, "right")]
        return self.make("update", node, self.field_text(node, "operator"), sides)

    def on_assert_statement(self, node: Node) -> Term:
        return self.make("assert", node, "", [self.inner(node)])

    def on_raise_statement(self, node: Node) -> Term:
        return self.make("throw", node, "", [self.inner(node)])

    def on_conditional_expression(self, node: Node) -> Term:
        chosen, condition, otherwise, *_ = [*self.parts(node), NOTHING, NOTHING, NOTHING]
        return self.make("if", node, "", [condition, chosen, otherwise])

    def on_if_statement(self, node: Node) -> Term:
        rest = NOTHING
        for clause in reversed([node, *node.children_by_field_name("alternative")]):
            if clause.type == "else_clause":
                rest = self.lower(clause)
            else:
                branch = [self.field(clause, "condition"), self.field(clause, "consequence"), rest]
                rest = self.make("if", clause, "", branch)
        return rest

    def on_match_statement(self, node: Node) -> Term:
        value, body, cases = self.field(node, "subject"), node.child_by_field_name("body"), []
        for case in body.named_children if body else ():
            condition = Term("op", "==", [value, self.inner(case)])
            cases.append(self.make("if", case, "", [condition, self.field(case, "consequence"), NOTHING]))
        return self.make("block", node, "", cases)

    on_case_pattern = Lowering.inner

    def on_for_statement(self, node: Node) -> Term:
        loop = self.make("for", node, "", [self.field(node, name) for name in ("left", "right", "body")])
        otherwise = self.field(node, "alternative")
        return loop if otherwise is NOTHING else self.make("block", node, "", [loop, otherwise])

    def on_try_statement(self, node: Node) -> Term:
        handlers, following = [], []
        for clause in node.named_children:
            if clause.type.startswith("except") and (parts := self.parts(clause)):
                handlers.append(
                    self.make("handler", clause, "", [parts[0] if parts[1:] else NOTHING, parts[-1]])
                )
            elif clause.type in ("else_clause", "finally_clause"):
                following.append(self.lower(clause))
        return self.make("try", node, "", [self.field(node, "body"), Term("block", "", following), *handlers])

    def on_with_statement(self, node: Node) -> Term:
        return self.make("with", node, "", [self.field(node, "body"), *self.inner(node).kids])

    def on_default_parameter(self, node: Node) -> Term:
        return self.make("default", node, "", [self.field(node, "name"), self.field(node, "value")])

    on_typed_default_parameter = on_default_parameter

    def on_decorated_definition(self, node: Node) -> Term:
        definition = node.child_by_field_name("definition")
        return self._definition(definition, node) if definition else NOTHING

    def on_function_definition(self, node: Node) -> Term:
        return self._definition(node, node)

    on_class_definition = on_lambda = on_function_definition

    def _definition(self, node: Node, whole: Node) -> Term:
        def parts() -> list[Term]:
            listed = node.child_by_field_name("parameters") or node.child_by_field_name("superclasses")
            body = self.field(node, "body")
            if node.type == "lambda":
                body = Term("block", "", [Term("return", "", [body], body.start, body.end)])
            decorators = [self.lower(child) for child in whole.named_children if child.type == "decorator"]
            return [Term("list", "", self.parts(listed)), body, Term("list", "", decorators)]

        name = self.field_text(node, "name")
        if node.type == "class_definition":
            return self.make("class", whole, name, parts())
        return Function(name, parts, whole.start_byte, whole.end_byte)

    def on_import_statement(self, node: Node) -> Term:
        imports = []
        for module, local in self._imported(node):
            first = module.partition(".")[0]
            imports.append(
                self.make("import", node, module, [Term("alias", "", [Term("name", local or module)])])
            )
            if not local and first != module:
                imports.append(self.make("import", node, first, [Term("alias", "", [Term("name", first)])]))
        return imports[0] if len(imports) == 1 else self.make("block", node, "", imports)

    def on_import_from_statement(self, node: Node) -> Term:
        aliases = [
            Term("alias", name, [Term("name", local or name)]) for name, local in sorted(self._imported(node))
        ]
        return self.make("import", node, self.field_text(node, "module_name"), aliases)

    def _imported(self, node: Node) -> list[tuple[str, str]]:
        return [
            (self.field_text(each, "name") or self.text(each), self.field_text(each, "alias"))
            for each in node.children_by_field_name("name")
        ]

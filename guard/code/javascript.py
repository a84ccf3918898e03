"""Read JavaScript and TypeScript into terms."""

import re

from tree_sitter import Node

from guard.code.lowering import Lowering, joined, unescaped
from guard.code.terms import NOTHING, Function, Term
from linter.javascript.grammar import parse
from linter.syntax import Syntax

_OPERATORS = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "!": "not"}
_BARE_MATCHER = r"\s*\)*\.?(?=(?:not\.|resolves\.|rejects\.)?to[A-Z.])"
_ENDS_AT_TITLE = r"""(?:test|it|specify|describe)[\w.]{0,30}\(\s*(['"`])(?:\\.|(?!\1)[^\\])*\1[\s,]*\Z"""


def read(text: str, path: str, whole: bool) -> tuple[Syntax, Term]:
    syntax = parse(text if whole else _completed(text), path)
    return syntax, _JavaScript(syntax).lower(syntax.root)


def _completed(snippet: str) -> str:
    from guard.code.snippets import balanced
    from linter.prompts.brackets import bracket_offsets

    if matcher := re.match(_BARE_MATCHER, snippet):
        snippet = f"expect(_).{snippet[matcher.end() :]}"
    if re.search(_ENDS_AT_TITLE, snippet[-500:]):  # closed as it stands, the test would be pending
        snippet = snippet.rstrip().removesuffix(",") + ", _"
    return balanced(snippet, bracket_offsets(snippet))


class _JavaScript(Lowering):
    ignored = frozenset(
        (
            *("comment", "type_annotation", "type_arguments", "type_parameters", "empty_statement"),
            *("interface_declaration", "type_alias_declaration", "ambient_declaration", "hash_bang_line"),
            *("function_signature", "accessibility_modifier", "method_signature", "implements_clause"),
        )
    )

    on_identifier = on_this = on_shorthand_property_identifier_pattern = Lowering.name
    on_true = on_false = on_null = on_undefined = Lowering.constant
    on_number = Lowering.number
    on_array = on_array_pattern = Lowering.items
    on_spread_element = on_rest_pattern = Lowering.spread
    on_expression_statement = on_parenthesized_expression = on_as_expression = Lowering.inner
    on_satisfies_expression = on_non_null_expression = on_type_assertion = on_else_clause = Lowering.inner
    on_computed_property_name = on_template_substitution = on_finally_clause = Lowering.inner

    def on_statement_block(self, node: Node) -> Term:
        parts = [part for part in self.parts(node) if part is not NOTHING and part.op != "str"]
        return self.make("block", node, "", parts)

    on_program = on_class_body = on_statement_block

    def on_lexical_declaration(self, node: Node) -> Term:
        parts = self.parts(node)
        return parts[0] if len(parts) == 1 else self.make("block", node, "", parts)

    on_variable_declaration = on_lexical_declaration

    def on_variable_declarator(self, node: Node) -> Term:
        return self.make("assign", node, "declare", [self.field(node, "name"), self.field(node, "value")])

    def on_assignment_expression(self, node: Node) -> Term:
        return self.make("assign", node, "", [self.field(node, "left"), self.field(node, "right")])

    def on_augmented_assignment_expression(self, node: Node) -> Term:
        sides = [self.field(node, "left"), self.field(node, "right")]
        return self.make("update", node, self.field_text(node, "operator"), sides)

    def on_update_expression(self, node: Node) -> Term:
        sides = [self.field(node, "argument"), Term("num", "1")]
        return self.make("update", node, self.field_text(node, "operator")[:1] + "=", sides)

    def on_string(self, node: Node) -> Term:
        return self.make("str", node, unescaped(self.text(node)[1:-1]))

    def on_string_fragment(self, node: Node) -> Term:
        return self.make("str", node, unescaped(self.text(node)))

    on_property_identifier = on_escape_sequence = on_string_fragment

    def on_template_string(self, node: Node) -> Term:
        parts = self.parts(node)
        if any(child.type == "template_substitution" for child in node.named_children):
            return self.make("template", node, "", parts)
        return joined(parts, node.start_byte, node.end_byte)

    def on_regex(self, node: Node) -> Term:
        return self.make("regex", node, self.field_text(node, "pattern"))

    def on_jsx_text(self, node: Node) -> Term:
        return self.make("str", node, " ".join(self.text(node).split()))

    def on_member_expression(self, node: Node) -> Term:
        return self.make("attr", node, self.field_text(node, "property"), [self.field(node, "object")])

    def on_subscript_expression(self, node: Node) -> Term:
        return self.make("index", node, "", [self.field(node, "object"), self.field(node, "index")])

    def on_call_expression(self, node: Node) -> Term:
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        given = node.child_by_field_name("arguments")
        arguments = [self.lower(given)] if given and given.type != "arguments" else self.parts(given)
        return self.make("call", node, "", [self.lower(callee), *arguments])

    on_new_expression = on_call_expression

    def on_import(self, node: Node) -> Term:
        return self.make("name", node, "require")

    def on_await_expression(self, node: Node) -> Term:
        return self.make("await", node, "", [self.inner(node)])

    def on_object(self, node: Node) -> Term:
        return self.make("dict", node, "", [_as_pair(part) for part in self.parts(node)])

    on_object_pattern = on_object
    on_shorthand_property_identifier = Lowering.name

    def on_pair(self, node: Node) -> Term:
        return self.make("pair", node, "", [self.field(node, "key"), self.field(node, "value")])

    on_pair_pattern = on_pair

    def on_assignment_pattern(self, node: Node) -> Term:
        return self.make("default", node, "", [self.field(node, "left"), self.field(node, "right")])

    on_object_assignment_pattern = on_assignment_pattern

    def on_required_parameter(self, node: Node) -> Term:
        pattern, value = self.field(node, "pattern"), self.field(node, "value")
        return pattern if value is NOTHING else self.make("default", node, "", [pattern, value])

    on_optional_parameter = on_required_parameter

    def on_binary_expression(self, node: Node) -> Term:
        operator = self.field_text(node, "operator")
        sides = [self.field(node, "left"), self.field(node, "right")]
        return self.make("op", node, _OPERATORS.get(operator, operator), sides)

    def on_unary_expression(self, node: Node) -> Term:
        operator = self.field_text(node, "operator")
        return self.unary(node, _OPERATORS.get(operator, operator), self.field(node, "argument"))

    def on_if_statement(self, node: Node) -> Term:
        parts = [self.field(node, name) for name in ("condition", "consequence", "alternative")]
        branches = [part.kids[0] if part.op == "block" and len(part.kids) == 1 else part for part in parts]
        return self.make("if", node, "", branches)

    on_ternary_expression = on_if_statement

    def on_switch_statement(self, node: Node) -> Term:
        value, body, cases = self.field(node, "value"), node.child_by_field_name("body"), []
        for case in self.parts(body):
            label, *steps = case.kids if case.op == "switch_case" and case.kids else [NOTHING, *case.kids]
            branch = Term("block", "", [step for step in steps if step.op != "continue"])
            cases.append(
                Term("if", "", [Term("op", "==", [value, label]), branch, NOTHING], case.start, case.end)
            )
        return self.make("block", node, "", cases)

    def on_for_in_statement(self, node: Node) -> Term:
        return self.make("for", node, "", [self.field(node, name) for name in ("left", "right", "body")])

    def on_for_statement(self, node: Node) -> Term:
        header = [self.field(node, name) for name in ("initializer", "increment", "condition")]
        return self.make("while", node, "", [Term("block", "", header), self.field(node, "body")])

    def on_throw_statement(self, node: Node) -> Term:
        return self.make("throw", node, "", [self.inner(node)])

    def on_try_statement(self, node: Node) -> Term:
        handler = node.child_by_field_name("handler")
        handlers = (
            [self.make("handler", handler, "", [NOTHING, self.field(handler, "body")])] if handler else []
        )
        return self.make(
            "try", node, "", [self.field(node, "body"), self.field(node, "finalizer"), *handlers]
        )

    def on_arrow_function(self, node: Node) -> Term:
        def parts() -> list[Term]:
            single, body = node.child_by_field_name("parameter"), self.field(node, "body")
            parameters = (
                [self.lower(single)] if single else self.parts(node.child_by_field_name("parameters"))
            )
            if body.op != "block":
                body = Term("block", "", [Term("return", "", [body], body.start, body.end)])
            return [Term("list", "", parameters), body, NOTHING]

        return Function(self.field_text(node, "name"), parts, node.start_byte, node.end_byte)

    on_function_expression = on_function_declaration = on_method_definition = on_arrow_function
    on_generator_function = on_generator_function_declaration = on_arrow_function

    def on_class_declaration(self, node: Node) -> Term:
        heritage = [self.inner(child) for child in node.named_children if child.type == "class_heritage"]
        parts = [Term("list", "", heritage), self.field(node, "body"), NOTHING]
        return self.make("class", node, self.field_text(node, "name"), parts)

    on_class = on_abstract_class_declaration = on_class_declaration

    def on_export_statement(self, node: Node) -> Term:
        if declaration := node.child_by_field_name("declaration"):
            return NOTHING if declaration.type in self.ignored else self.lower(declaration)
        if value := node.child_by_field_name("value"):
            return self.make("assign", node, "", [Term("name", "default"), self.lower(value)])
        if node.child_count > 1 and node.children[1].type == "type":
            return NOTHING
        return self.make("import", node, self.field(node, "source").text, self._aliases(node))

    def on_import_statement(self, node: Node) -> Term:
        if node.children[1].type == "type":
            return NOTHING
        return self.make("import", node, self.field(node, "source").text, self._aliases(node))

    def _aliases(self, node: Node) -> list[Term]:
        aliases = []
        for child in node.named_children:
            if child.type == "identifier":
                aliases.append(Term("alias", "", [self.name(child)]))
            elif not child.type.endswith("_specifier"):
                aliases += self._aliases(child)
            elif child.children[0].type != "type":
                export = self.field_text(child, "name")
                local = Term("name", self.field_text(child, "alias") or export)
                aliases.append(Term("alias", "" if export == "default" else export, [local]))
        return sorted(aliases, key=lambda alias: alias.text)


def _as_pair(part: Term) -> Term:
    """`{ a }`, `{ a = 1 }` and `{ a() {} }` have keys too."""
    named = part.kids[0] if part.op == "default" else part
    if named.op not in ("name", "function"):
        return part
    return Term("pair", "", [Term("str", named.text), part], part.start, part.end)

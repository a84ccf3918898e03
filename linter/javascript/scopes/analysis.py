"""Resolve every name of a file, in one walk that uses no recursion."""

from collections.abc import Callable

from tree_sitter import Node

from linter.javascript.scopes.model import Binding, Form, Reference, Scope, Scopes
from linter.syntax import Syntax

_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_PATTERN_LISTS = ("object_pattern", "array_pattern", "rest_pattern", "formal_parameters")
# For a pattern with parts, the field that declares; the other parts are expressions or types.
_DECLARING_FIELD = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "variable_declarator": "name",
}


def analyze(syntax: Syntax) -> Scopes:
    return _ScopeBuilder(syntax).run()


def is_component_name(name: str) -> bool:
    """Whether `<name>` refers to a variable. A lower-case or dashed tag is an HTML element."""
    return not ("a" <= name[:1] <= "z" or "-" in name)


class _ScopeBuilder:
    """Visits one scope's nodes at a time. Names are resolved at the end, which gives hoisting."""

    def __init__(self, syntax: Syntax) -> None:
        self.text = syntax.text
        self.result = Scopes()
        self.scope = self.result.module
        self.queue = [syntax.root]
        self.waiting = [(self.scope, self.queue)]

    def run(self) -> Scopes:
        """Names, members and calls are half of all nodes, and are handled without a call."""
        text, references, calls = self.text, self.result.references, self.result.calls
        while self.waiting:
            scope, queue = self.scope, self.queue = self.waiting.pop()
            for node in queue:
                kind = node.type
                if kind not in _HANDLED:
                    queue += node.named_children
                elif kind == "identifier":
                    references[node.start_byte] = Reference(text(node), node, scope, "plain")
                elif kind == "call_expression":
                    parts = node.named_children
                    calls.append((node.end_byte, node, parts))
                    queue += parts
                elif kind == "member_expression" or kind == "nested_identifier":
                    queue.append(node.child(0))
                elif kind not in _NAMELESS:
                    _HANDLERS[kind](self, node)
        self._resolve()
        return self.result

    def _resolve(self) -> None:
        result = self.result
        # Each name is looked up once for a scope. Most are never shadowed, and need no climb at all.
        known: dict[tuple[Scope, str, Form], Binding | None] = {}
        for reference in result.references.values():
            name, form = reference.name, reference.form
            if name not in result.inner_names:
                binding = result.module.lookup(name, form)
            elif (key := (reference.scope, name, form)) in known:
                binding = known[key]
            else:
                binding = known[key] = reference.scope.lookup(name, form)
            reference.binding = binding
            if binding is None:
                result.unbound.append(reference)
                result.unbound_names.add(reference.name)
            else:
                result.uses.setdefault(binding, []).append(reference)
        result.unbound.sort(key=lambda reference: reference.node.start_byte)

    def refer(self, node: Node, form: Form) -> None:
        self.result.references[node.start_byte] = Reference(self.text(node), node, self.scope, form)

    def declare(self, node: Node, scope: Scope, *, as_value: bool = True, as_type: bool = False) -> Binding:
        name = self.text(node)
        binding = (scope.values if as_value else scope.types).get(name) or Binding(name)
        binding.declarations.append(node)
        self.result.declared_at[node.start_byte] = binding
        if as_value:
            scope.values[name] = binding
        if as_type:
            scope.types[name] = binding
        if scope is not self.result.module:
            self.result.inner_names.add(name)
        return binding

    def declare_pattern(self, pattern: Node, scope: Scope, queue: list[Node]) -> None:
        """Declare the names of `pattern` in `scope`, and put its defaults and types on `queue`."""
        patterns = [pattern]
        for node in patterns:
            kind = node.type
            if kind in _NAMES:
                self.declare(node, scope)
            elif kind in _PATTERN_LISTS:
                patterns += node.named_children
            elif kind in _DECLARING_FIELD:
                declared = node.child_by_field_name(_DECLARING_FIELD[kind]) or node.child_by_field_name(
                    "name"
                )
                for child in node.named_children:
                    (patterns if child == declared else queue).append(child)
            else:
                queue.append(node)

    def open_scope(self, nodes: list[Node], holds_vars: bool = False) -> Scope:
        scope = Scope(self.scope, holds_vars)
        self.waiting.append((scope, nodes))
        return scope

    def block(self, node: Node) -> None:
        self.open_scope(node.named_children)

    def static_block(self, node: Node) -> None:
        self.open_scope(node.named_children, holds_vars=True)

    def function(self, node: Node) -> None:
        """Parameters get a scope of their own, since their defaults cannot see the body's names."""
        header: list[Node] = []
        scope = self.open_scope(header)
        for child in node.named_children:
            kind = child.type
            if kind == "statement_block":
                self.waiting.append((Scope(scope, True), child.named_children))
            elif kind == "formal_parameters":
                if child.named_child_count:
                    self.declare_pattern(child, scope, header)
            elif kind in ("computed_property_name", "decorator"):
                self.queue.append(child)
            elif kind != "identifier" or child == node.child_by_field_name("body"):
                header.append(child)
            elif node.type.endswith(("_declaration", "_signature")):
                self.declare(child, self.scope).value = node
            else:  # a lone parameter, or a function expression's own name
                self.declare(child, scope)

    def arrow(self, node: Node) -> None:
        """Most functions of a test file are `() => { … }`, which needs only the body's scope."""
        parts = node.named_children
        if len(parts) == 2 and parts[1].type == "statement_block":
            header = parts[0]
            if header.type == "formal_parameters" and not header.named_child_count:
                self.waiting.append((Scope(self.scope, True), parts[1].named_children))
                return
        self.function(node)

    def named_type(self, node: Node) -> None:
        """A class, enum, interface, type alias or namespace."""
        kind = node.type
        name = node.child_by_field_name("name")
        children = [child for child in node.named_children if child != name]
        inner = self.open_scope(children, holds_vars=True)
        while name is not None and name.type in ("nested_identifier", "member_expression"):
            name = name.named_child(0)
        if name is not None and name.type != "string":
            is_value = kind not in ("interface_declaration", "type_alias_declaration")
            self.declare(name, inner if kind == "class" else self.scope, as_value=is_value, as_type=True)

    def enum_body(self, node: Node) -> None:
        """A member's initializer can name the other members."""
        for member in node.named_children:
            name = member.child_by_field_name("name") or member
            if name.type == "property_identifier":
                self.declare(name, self.scope)
            self.queue += member.children_by_field_name("value")

    def type_parameter(self, node: Node) -> None:
        children = node.named_children
        for name in children[:1]:
            self.declare(name, self.scope, as_value=False, as_type=True)
        self.queue += children[1:]

    def labelled_type(self, node: Node) -> None:
        """`[key: string]: T` and `[first: T]`, whose labels neither declare nor refer."""
        self.queue += [
            child for child in node.named_children if child.type not in ("identifier", "rest_pattern")
        ]

    def qualified_type(self, node: Node) -> None:
        left = node
        while left.named_child_count:
            left = left.named_children[0]
        self.refer(left, "type")

    def variables(self, node: Node) -> None:
        keyword = node.children[0].type
        scope = (self.scope.hoists_to or self.scope) if keyword == "var" else self.scope
        for declarator in node.named_children:
            self.declare_pattern(declarator, scope, self.queue)
            name = declarator.child_by_field_name("name")
            if keyword == "const" and name is not None and name.type == "identifier":
                scope.values[self.text(name)].value = declarator.child_by_field_name("value")

    def assignment(self, node: Node) -> None:
        """The TypeScript grammar reads `using x = y` as an assignment."""
        children = node.named_children
        if node.child(0).type == "using" and children:
            self.declare_pattern(children.pop(0), self.scope, self.queue)
        self.queue += children

    def for_in(self, node: Node) -> None:
        keyword, left = node.child_by_field_name("kind"), node.child_by_field_name("left")
        children = node.named_children
        scope = self.open_scope(children)
        if keyword is not None and left is not None and left in children:
            children.remove(left)
            self.declare_pattern(
                left, (scope.hoists_to or scope) if keyword.type == "var" else scope, children
            )

    def catch(self, node: Node) -> None:
        parameter = node.child_by_field_name("parameter")
        children = [child for child in node.named_children if child != parameter]
        scope = self.open_scope(children)
        if parameter is not None:
            self.declare_pattern(parameter, scope, children)

    def import_statement(self, node: Node) -> None:
        self.result.imports.append(node)
        parts = node.named_children
        for part in parts:
            kind = part.type
            if kind == "identifier":
                self.declare(part, self.scope, as_type=True)
            elif kind == "import_specifier":
                parts += part.named_children[-1:]
            elif kind not in ("string", "import_attribute"):
                parts += part.named_children

    def import_alias(self, node: Node) -> None:
        children = node.named_children
        for name in children[:1]:
            self.declare(name, self.scope, as_type=True)
        self.queue += children[1:]

    def export_statement(self, node: Node) -> None:
        if node.child_by_field_name("source") is None:
            self.queue += node.named_children

    def export_specifier(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        if name is not None and name.type == "identifier":
            self.refer(name, "export")

    def tag(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        if name is None:
            return
        children = node.named_children
        if name.type == "identifier":
            children.remove(name)
            if is_component_name(self.text(name)):
                self.refer(name, "tag")
        self.queue += children
        if node.type != "jsx_closing_element":
            self.result.tags.append(node)


_KINDS: dict[Callable[[_ScopeBuilder, Node], None], str] = {
    lambda walk, node: walk.refer(node, "type"): "type_identifier",
    lambda walk, node: walk.refer(node, "shorthand"): (
        "shorthand_property_identifier shorthand_property_identifier_pattern"
    ),
    _ScopeBuilder.block: "statement_block for_statement switch_body conditional_type object_type",
    _ScopeBuilder.static_block: "class_static_block",
    _ScopeBuilder.arrow: "arrow_function",
    _ScopeBuilder.function: (
        "function_expression function_declaration generator_function method_definition "
        "generator_function_declaration function_signature method_signature abstract_method_signature "
        "call_signature construct_signature function_type constructor_type"
    ),
    _ScopeBuilder.named_type: (
        "class class_declaration abstract_class_declaration enum_declaration interface_declaration "
        "type_alias_declaration internal_module module"
    ),
    _ScopeBuilder.enum_body: "enum_body",
    _ScopeBuilder.type_parameter: "type_parameter infer_type mapped_type_clause",
    _ScopeBuilder.labelled_type: "index_signature required_parameter optional_parameter",
    _ScopeBuilder.qualified_type: "nested_type_identifier",
    _ScopeBuilder.variables: "lexical_declaration variable_declaration using_declaration",
    _ScopeBuilder.assignment: "assignment_expression",
    _ScopeBuilder.for_in: "for_in_statement",
    _ScopeBuilder.catch: "catch_clause",
    _ScopeBuilder.import_statement: "import_statement",
    _ScopeBuilder.import_alias: "import_alias",
    _ScopeBuilder.export_statement: "export_statement",
    _ScopeBuilder.export_specifier: "export_specifier",
    _ScopeBuilder.tag: "jsx_opening_element jsx_self_closing_element jsx_closing_element",
}
_HANDLERS = {kind: handler for handler, kinds in _KINDS.items() for kind in kinds.split()}
_NAMELESS = frozenset(("string", "number", "regex", "property_identifier", "jsx_namespace_name"))
_HANDLED = _NAMELESS.union(
    _HANDLERS, ("identifier", "call_expression", "member_expression", "nested_identifier")
)

"""A component or name is used, but never imported or declared.

The test throws a `ReferenceError` whatever the answer exports.

```js
import App from './jobs';

test('lists jobs', () => { render(<JobListingPage />); expect(screen.getByText('Jobs')).toBeVisible(); });
```

Projects supply globals, so an unbound name is a warning unless the file itself shows the slip:

- A component stands in for the one under test. It wraps no other, and either the file never uses what it
  imports from the project, or a test renders it alone while other tests render the import.
- A Testing Library helper such as `waitFor` is missing from an import that has `render`.

These are errors, and the file is unpassable if that code is sure to run. On disk, a name that
the project supplies is not reported. Elsewhere, declare it with `/* global name */`.

The fix is unsafe. It renames the components to the file's only default import of its own code:

```js
import App from './jobs';

test('lists jobs', () => { render(<App />); expect(screen.getByText('Jobs')).toBeVisible(); });
```
"""

import re
from collections.abc import Iterator
from itertools import chain, islice

from linter.diagnostics import Fix
from linter.javascript.grammar import is_flow
from linter.javascript.scopes.model import Binding, Reference
from linter.javascript.scopes.renaming import reaches_module, rename_references
from linter.javascript.spec.globals import is_global
from linter.javascript.spec.reading import Spec
from linter.javascript.spec.source import Source
from linter.javascript.spec.steps import QUERY_KINDS
from linter.javascript.spec.values import FUNCTIONS
from linter.rule import Evidence, Finding, Rule, quote

_TESTING_LIBRARY = ("render", "renderHook", "screen", "fireEvent", "waitFor", "within", "act", "cleanup")
_ALWAYS_IMPORTED = ("fetchMock", "userEvent")
_RENDERERS = ("render", "mount", "shallow", "create", "renderToString")
# These need an import, not a new name.
_LIBRARY_COMPONENTS = (
    "Route",
    "Routes",
    "Switch",
    "Link",
    "NavLink",
    "Outlet",
    "Fragment",
    "Suspense",
    "StrictMode",
)
_MAX_USES_CHECKED = 20
_MAX_NAMES = 100


def check(spec: Spec) -> Iterator[Finding]:
    source = spec.source
    uses: dict[str, list[Reference]] = {}
    lacks_screen = "screen" in source.scopes.unbound_names and _queries_screen(source)
    for reference in source.scopes.unbound:
        name, form = reference.name, reference.form
        if (
            form == "tag"
            or (form != "type" and name and not is_global(name))
            or (name == "screen" and lacks_screen)
        ):
            uses.setdefault(name, []).append(reference)
    if not uses:
        return
    # Few files get this far, so the patterns are imported late.
    from linter.javascript.project.definitions import ANY_NAME, defined_by_code

    excused = defined_by_code(spec.syntax.text(spec.syntax.root)) | _possibly_misread(uses, source)
    for name in [name for name in uses if name not in excused and not spec.is_supplied(name)][:_MAX_NAMES]:
        if finding := _finding(name, uses[name], spec, has_unlisted_globals=spec.is_supplied(ANY_NAME)):
            yield finding


def _finding(
    name: str, references: list[Reference], spec: Spec, has_unlisted_globals: bool
) -> Finding | None:
    source = spec.source
    where = references[0].node.byte_range
    tags = [reference for reference in references if reference.form == "tag"]
    if not spec.facts.modules and name in (*_TESTING_LIBRARY, *_ALWAYS_IMPORTED):
        return None  # a snippet, whose imports were left out
    if _is_feature_test(references, source) and not _must_run(tags, spec):
        return None
    is_slip = _lacks_import(name, source) or _stands_in_for_subject(name, tags, spec)
    # Flow has more built-ins.
    if not is_slip and (has_unlisted_globals or is_flow(source.syntax.data)):
        return None
    close = _close_name(name, source)
    advice = f" Did you mean {quote(close)}?" if close else ""
    if not is_slip or has_unlisted_globals or _imports_set_up(source):
        advice = advice or " Is it a global of your project?"
        return Finding(*where, f"{quote(name)} is not imported or declared here.{advice}")
    fix, subject = None, _sole_default_import(source)
    if tags and subject and all(reaches_module(subject, use, source.scopes) for use in references):
        fix = Fix(tuple(rename_references(references, subject)), safe=False)
    message = f"{quote(name)} is never imported or declared, so the test throws a ReferenceError.{advice}"
    return Finding(*where, message, "error", _must_run(references, spec), fix)


def _stands_in_for_subject(name: str, tags: list[Reference], spec: Spec) -> bool:
    if name in _LIBRARY_COMPONENTS or name.endswith(("Router", "Provider", "Providers", "Wrapper")):
        return False
    source = spec.source
    own = [
        name.binding
        for found in source.imports
        if found.is_own_code and found.is_script
        for name in found.names
    ]
    components = [binding for binding in own if binding.name[0].isupper()]
    leaves = [tag for tag in tags[:_MAX_USES_CHECKED] if _is_leaf(tag, source)]
    if components and leaves and not all(map(source.scopes.references_to, components)):
        return True
    is_rendered = any(
        use.form == "tag" for binding in components for use in source.scopes.references_to(binding)
    )
    return is_rendered and any(_is_rendered_alone(tag, own, spec) for tag in leaves)


def _is_leaf(tag: Reference, source: Source) -> bool:
    """Whether the element holds nothing but text."""
    around = source.syntax.ancestors(tag.node)
    if around[0].type == "jsx_self_closing_element":
        return True
    return all(child.type == "jsx_text" for child in around[1].named_children[1:-1])


def _is_rendered_alone(tag: Reference, own: list[Binding], spec: Spec) -> bool:
    """In a test that uses no import of the project's code, and no function of the file that might."""
    scopes, start = spec.source.scopes, tag.node.start_byte
    test = next((case for case in spec.facts.cases if case.start <= start < case.end), None)
    if test is None:
        return False
    calls = [call for call in spec.source.calls.values() if test.start < call.start < test.end]
    if any(call.binding and call.binding.value and call.binding.value.type in FUNCTIONS for call in calls):
        return False
    uses = (use.node.start_byte for binding in own for use in scopes.references_to(binding))
    is_rendered = any(call.name in _RENDERERS and call.start < start < call.end for call in calls)
    return is_rendered and not any(test.start <= use < test.end for use in uses)


def _imports_set_up(source: Source) -> bool:
    """A script that is imported for its effects may define anything."""
    return any(
        found.is_own_code and found.is_script and not found.type_only and not found.names
        for found in source.imports
    )


def _close_name(name: str, source: Source) -> str | None:
    """A top-level name that differs by a typing slip, or an unused one that starts this name."""
    from difflib import get_close_matches

    declared = dict(islice(source.scopes.module.values.items(), _MAX_NAMES))
    unused = (other for other, binding in declared.items() if not source.scopes.references_to(binding))
    shorter = (other for other in unused if name.startswith(other) and 2 * len(other) >= len(name))
    return next(chain(get_close_matches(name[:99], declared, 1, 0.8), shorter), None)


def _must_run(references: list[Reference], spec: Spec) -> bool:
    return any(spec.certainty.must_run(reference.node) for reference in references[:_MAX_USES_CHECKED])


def _queries_screen(source: Source) -> bool:
    """Browsers have a `screen` too, but it has no queries."""
    return any(call.root == "screen" and call.name in QUERY_KINDS for call in source.calls.values())


def _lacks_import(name: str, source: Source) -> bool:
    """A project that made these helpers global would start with `render`."""
    origins = map(source.origin, source.scopes.module.values.values())
    return name in _TESTING_LIBRARY and ("@testing-library/react", "render") in origins


def _possibly_misread(uses: dict[str, list[Reference]], source: Source) -> set[str]:
    """A broken parse can hide any declaration, unless the name stands nowhere but in JSX tags."""
    syntax = source.syntax
    if not syntax.root.has_error:
        return set()
    outside_tags = set(re.findall(r"(?<![\w$<])(?<!</)[\w$]+", syntax.text(syntax.root)))
    return {name for name, references in uses.items() if name in outside_tags or references[0].form != "tag"}


def _is_feature_test(references: list[Reference], source: Source) -> bool:
    return any(source.syntax.data.endswith(b"typeof ", 0, use.node.start_byte) for use in references)


def _sole_default_import(source: Source) -> str | None:
    names = {
        name.binding.name
        for found in source.imports
        for name in found.names
        if found.is_script
        and found.is_own_code
        and (name.export == "default" or name.node.type == "variable_declarator")
    }
    return names.pop() if len(names) == 1 else None


RULE = Rule("unbound-name", __doc__, Evidence.PROVEN, check, "error", needs_whole_file=True)

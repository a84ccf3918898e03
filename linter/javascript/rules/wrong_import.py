"""The test does not import the file that the model is asked to write.

The answer is saved under the requested name, and Jest stops at `Cannot find module`. Asked for
`addToCart.js`:

```js
import App from './addToApp';

test('adds', () => { render(<App />); expect(screen.getByText('Added')).toBeVisible(); });
```

The requested file comes from the prompt or from `--target`. The file is unpassable when the test's only
module has another name, and either lies beside the test or is named much like the requested file.

It is only a warning when that module is on disk, or when an alias, a helper or another module could lead
to the requested file. Without a requested file, the rule warns of an import that narrowly misses the test
file's own name. An import of a folder or an index file, such as `..`, is never reported.

The fix is unsafe, and needs a known target. It imports the requested file:

```js
import App from './addToCart';

test('adds', () => { render(<App />); expect(screen.getByText('Added')).toBeVisible(); });
```
"""

import re
from collections.abc import Iterator

from linter.javascript.spec.imports import Import
from linter.javascript.spec.reading import Spec
from linter.javascript.spec.target import (
    exists,
    find_subject,
    import_target_instead,
    is_entry_point,
)
from linter.paths import SCRIPT_SUFFIX, module_name
from linter.rule import Evidence, Finding, Rule, quote

_HELPERS = ("helper", "helpers", "util", "utils", "fixture", "fixtures", "mocks", "setup", "setuptests")
_COMPANIONS = (".stories", ".test", ".spec")


def check(spec: Spec) -> Iterator[Finding]:
    subject = find_subject(spec)
    if subject is None:
        yield from _check_second_folder(spec)
        return
    names = {module_name(found.module).lower() for found in subject.candidates}
    if not names or subject.name.lower() in names:
        return
    suspect = _module_under_test(subject.candidates, spec)
    if spec.target is None:
        if suspect is not None and _is_garbled(suspect, subject.name) and not exists(suspect, spec):
            message = (
                f"The test's name suggests {quote(subject.name)}, but it imports {quote(suspect.module)}."
            )
            yield Finding(*suspect.specifier.byte_range, message)
    elif _is_loaded_otherwise(subject.name, spec):
        return
    elif suspect is None or not _is_beyond_doubt(suspect, subject.name, spec):
        message = f"No import names the requested file {quote(spec.target)}."
        yield Finding(*subject.candidates[0].specifier.byte_range, message)
    else:
        message = f"The test imports {quote(suspect.module)}, but the requested file is {quote(spec.target)}."
        yield Finding(
            *suspect.specifier.byte_range, message, "error", True, import_target_instead(suspect, spec)
        )


def _module_under_test(candidates: list[Import], spec: Spec) -> Import | None:
    """The one relative file that the test takes names from, helpers aside."""
    candidates = [found for found in candidates if not _is_helper(found.module) or _is_rendered(found, spec)]
    named = [found for found in candidates if found.names] or candidates
    if not named or any(found.module != named[0].module for found in named):
        return None
    found = named[0]
    is_file = found.is_relative and not is_entry_point(found.module)
    return found if is_file and found.statement is not None else None


def _is_helper(module: str) -> bool:
    name = module_name(module).lower()
    return name.startswith(("test-", "test_")) or name.endswith(_HELPERS + _COMPANIONS) or "/__" in module


def _is_rendered(found: Import, spec: Spec) -> bool:
    defaults = [name.binding for name in found.names if name.export == "default"]
    return any(use.form == "tag" for binding in defaults for use in spec.source.scopes.references_to(binding))


def _is_neighbour(found: Import) -> bool:
    return found.module.startswith("./") and found.module.count("/") == 1


def _is_alike(found: Import, name: str) -> bool:
    imported, name = module_name(found.module).lower(), name.lower()
    return imported[:3] == name[:3] or imported[-3:] == name[-3:]


def _is_beyond_doubt(suspect: Import, name: str, spec: Spec) -> bool:
    """An unlike name in another folder is likely the project's entry point, which may lead to the file."""
    if name == "index" or b"virtual" in spec.syntax.data:  # `jest.mock` can make up a module
        return False
    return (_is_neighbour(suspect) or _is_alike(suspect, name)) and not exists(suspect, spec)


def _is_loaded_otherwise(name: str, spec: Spec) -> bool:
    """By a path in a string: `jest.requireActual`, proxyquire, a worker or a child process."""
    stem = re.escape(name)
    path = rf"""['"`](?:\.[\w./-]{{0,200}}/|\./){stem}['"`]|['"`/]{stem}{SCRIPT_SUFFIX}['"`]"""
    return re.search(path, spec.syntax.text(spec.syntax.root)) is not None


def _is_garbled(suspect: Import, name: str) -> bool:
    """`cart.errors.test.js` may well test `./cart`."""
    imported = module_name(suspect.module).lower()
    is_aspect = name.lower().startswith((imported + ".", imported + "-"))
    return _is_neighbour(suspect) and _is_alike(suspect, name) and not is_aspect


def _check_second_folder(spec: Spec) -> Iterator[Finding]:
    if spec.target is None:
        return
    name = module_name(spec.target)
    by_folder = {
        found.module.rpartition(name)[0]: found
        for found in reversed(spec.source.imports)
        if found.is_relative and not found.type_only and module_name(found.module) == name
    }
    if "./" in by_folder:
        for folder, found in by_folder.items():
            if folder != "./":
                message = f"{quote(found.module)} is another file than the requested {quote(spec.target)}."
                yield Finding(*found.specifier.byte_range, message)


RULE = Rule("wrong-import", __doc__, Evidence.PROVEN, check, "error", needs_whole_file=True)

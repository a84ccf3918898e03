"""The test does not import the file that the model is asked to write.

The answer is saved under the requested name, and Jest stops at `Cannot find module`. Asked for
`addToCart.js`:

```js
import App from './addToApp';

test('adds', () => { render(<App />); expect(screen.getByText('Added')).toBeVisible(); });
```

The requested file comes from the prompt or from `--target`. The finding is an error, and the file
unpassable, when the test has one relative module under test and that module has another name. It is a
warning when an index file, an alias, a helper or one of several modules could lead to the requested file, and
when the only clue is the test file's own name. A second import of the same name from another folder
is a warning too: the answer is only one of the two files.

The fix is unsafe, and needs a known target. It imports the requested file:

```js
import App from './addToCart';

test('adds', () => { render(<App />); expect(screen.getByText('Added')).toBeVisible(); });
```
"""

from collections.abc import Iterator

from linter.rules.rule import Evidence, Finding, Rule, quote
from linter.spec.imports import Import
from linter.spec.reading import Spec
from linter.spec.target import find_subject, import_target_instead, module_name

_HELPERS = (
    "helper",
    "helpers",
    "util",
    "utils",
    "fixture",
    "fixtures",
    "mocks",
    ".stories",
    ".test",
    ".spec",
)


def check(spec: Spec) -> Iterator[Finding]:
    subject = find_subject(spec)
    if subject is None:
        yield from _check_second_folder(spec)
        return
    names = {module_name(found.module).lower() for found in subject.candidates}
    if not names or subject.name.lower() in names:
        return
    suspect = _module_under_test(subject.candidates)
    if spec.target is None:
        if suspect is not None and _is_garbled(suspect, subject.name):
            message = (
                f"The test's name suggests {quote(subject.name)}, but it imports {quote(suspect.module)}."
            )
            yield Finding(*suspect.specifier.byte_range, message)
    elif suspect is None or b"virtual" in spec.source.syntax.data or subject.name == "index":
        message = f"No import names the requested file {quote(spec.target)}."
        yield Finding(*subject.candidates[0].specifier.byte_range, message)
    else:
        message = f"The test imports {quote(suspect.module)}, but the requested file is {quote(spec.target)}."
        yield Finding(
            *suspect.specifier.byte_range, message, "error", True, import_target_instead(suspect, spec)
        )


def _module_under_test(candidates: list[Import]) -> Import | None:
    """The one relative file that the test takes names from, helpers aside."""
    candidates = [found for found in candidates if not _is_helper(found.module)]
    named = [found for found in candidates if found.names] or candidates
    if not named or any(found.module != named[0].module for found in named):
        return None
    found = named[0]
    is_folder = (
        module_name(found.module).strip(".") in ("", "index", "src", "lib") or "/index" in found.module
    )
    return found if found.is_relative and found.statement is not None and not is_folder else None


def _is_helper(module: str) -> bool:
    name = module_name(module).lower()
    return name.startswith(("test", "setup")) or name.endswith(_HELPERS) or "/__" in module


def _is_garbled(suspect: Import, name: str) -> bool:
    """A neighbour whose name is like the test's own. `cart.errors.test.js` may well test `./cart`."""
    imported, name = module_name(suspect.module).lower(), name.lower()
    is_neighbour = suspect.module.startswith("./") and suspect.module.count("/") == 1
    is_alike = imported[:3] == name[:3] or imported[-3:] == name[-3:]
    return is_neighbour and is_alike and not name.startswith((imported + ".", imported + "-"))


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

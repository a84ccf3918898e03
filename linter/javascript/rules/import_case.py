"""The import and the requested file differ only in letter case.

This works on the default file systems of macOS and Windows, and most such published tasks passed,
but it fails on Linux. Asked for `addToCart.js`:

```js
import App from './AddToCart';

test('adds', () => { render(<App />); expect(screen.getByText('Added')).toBeVisible(); });
```

An import that leads to a file on disk, in its own spelling, is not reported. The fix is unsafe,
and needs a known target:

```js
import App from './addToCart';

test('adds', () => { render(<App />); expect(screen.getByText('Added')).toBeVisible(); });
```
"""

from collections.abc import Iterator

from linter.javascript.spec.reading import Spec
from linter.javascript.spec.target import exists, find_subject, import_target_instead
from linter.paths import module_name
from linter.rule import Evidence, Finding, Rule, quote


def check(spec: Spec) -> Iterator[Finding]:
    if (subject := find_subject(spec)) is None:
        return
    for found in subject.candidates:
        if module_name(found.module).lower() == subject.name.lower() and not exists(found, spec):
            message = (
                f"{quote(found.module)} differs from {quote(subject.name)} in letter case, "
                "so a case-sensitive file system will not find it."
            )
            yield Finding(*found.specifier.byte_range, message, fix=import_target_instead(found, spec))


RULE = Rule("import-case", __doc__, Evidence.REASONED, check)

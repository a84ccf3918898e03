"""Nothing waits for an assertion about a promise.

The test can end, and pass, before the promise settles. Put `await` or `return` before the assertion.

```js
test('refuses an empty cart', () => {
  expect(checkOut([])).rejects.toThrow('empty');
});
```

The rule reads `resolves`, `rejects`, `expect.poll` and Node's `assert.rejects`. Bun waits by itself, so
files that import `bun:test` are left alone.
"""

from collections.abc import Iterator

from linter.javascript.spec.calls import Call
from linter.javascript.spec.reading import Spec
from linter.rule import Evidence, Finding, Rule


def check(spec: Spec) -> Iterator[Finding]:
    may_have_one = any(
        word in spec.syntax.data for word in (b"resolves", b"rejects", b"doesNotReject", b"poll")
    )
    if not may_have_one or "bun:test" in spec.facts.modules or spec.syntax.root.has_error:
        return
    for case in (spec.facts.setup, *spec.facts.cases):
        for expectation in () if case.skipped else case.expectations:
            call = spec.source.calls[expectation.end]
            if (
                _returns_a_promise(call)
                and spec.syntax.ancestors(call.node)[0].type == "expression_statement"
            ):
                is_counted = (
                    call.root == "t" and b".plan(" in spec.syntax.data[case.start : case.start + 4000]
                )
                if not is_counted:
                    message = "The test can pass before this assertion is checked. Put `await` before it."
                    yield Finding(call.start, call.end, message)


def _returns_a_promise(call: Call) -> bool:
    if call.receiver is None:
        return call.path[-2:] in (("assert", "rejects"), ("assert", "doesNotReject"))
    is_about_a_promise = "resolves" in call.path or "rejects" in call.path or call.receiver.name == "poll"
    return is_about_a_promise and call.root == "expect"


RULE = Rule("unawaited-assertion", __doc__, Evidence.REASONED, check, needs_whole_file=True)

"""An `expect` calls no matcher.

It compares nothing, so a wrong answer passes it.

```js
test('adds', () => {
  expect(add(1, 2) === 3);
  expect(isEmpty([])).toBeTruthy;
});
```

Chai's `expect(value).to.be.true` needs no call. `expect(screen.getByText('Saved'))` is left alone, because
the query throws when it finds nothing.
"""

import re
from collections.abc import Iterator

from linter.javascript.spec.assertions import is_from_a_library
from linter.javascript.spec.reading import Spec
from linter.rule import Evidence, Finding, Rule, quote
from linter.syntax import decode

_CHECKS_BY_ITSELF = r"(?:get|find)(?:All)?By[A-Z]|^expect\(\s*(?:await )?(?:assert|expect)"
_NO_CALL = r"(?:\.(?:not|resolves|rejects))*(?:\.(to[A-Z]\w*))?"


def check(spec: Spec) -> Iterator[Finding]:
    syntax = spec.syntax
    for case in (spec.facts.setup, *spec.facts.cases):
        for expectation in case.expectations:
            if expectation.matcher or case.skipped or syntax.root.has_error:
                continue
            call = spec.source.calls[expectation.end]
            chain, around = call.node, iter(syntax.ancestors(call.node))
            while (outer := next(around)).type == "member_expression":
                chain = outer
            if outer.type == "await_expression":
                outer = next(around)
            is_dropped = outer.type == "expression_statement" or (
                outer.type == "arrow_function" and next(around).type == "arguments"
            )
            words = re.fullmatch(_NO_CALL, "".join(decode(syntax.data[call.end : chain.end_byte]).split()))
            if not (words and is_dropped and call.root == "expect" and is_from_a_library(call, spec.source)):
                continue
            if words[1]:
                yield Finding(*chain.byte_range, f"{quote(words[1])} is never called, so it checks nothing.")
            elif not re.search(_CHECKS_BY_ITSELF, spec.source.values.excerpt(call.node)):
                message = "This `expect` checks nothing. Add a matcher, such as `.toBe(…)`."
                yield Finding(*chain.byte_range, message)


RULE = Rule("missing-matcher", __doc__, Evidence.REASONED, check, needs_whole_file=True)

"""The test asserts a call to a URL that it never mocked.

fetch-mock compares whole URLs, query string included. The natural answer requests the mocked URL, and
the count for the asserted one stays at zero.

```js
test('loads the report', () => {
  fetchMock.get('/api/report?postId=1', { views: 10 });
  expect(fetchMock.calls('/api/report')).toHaveLength(1);
});
```

An answer that requests both URLs passes, because unmatched calls are counted too. So this is a
warning, although no published answer found that way.
"""

from collections.abc import Iterator

from linter.facts import Mock
from linter.rules.rule import Evidence, Finding, Rule, quote
from linter.spec.behaviour import MAX_COMPARED
from linter.spec.reading import Spec


def check(spec: Spec) -> Iterator[Finding]:
    shared = spec.facts.setup.mocks
    if not all(map(_is_exact, shared)):
        return
    shared_urls = {mock.url for mock in shared}
    for case in spec.facts.cases:
        urls = {mock.url for mock in case.mocks}
        for expectation in case.expectations:
            url = expectation.requests
            if not url or not expectation.request_count or url in urls or url in shared_urls:
                continue
            mocks = (*case.mocks[:MAX_COMPARED], *shared[:1])
            if _is_url(url) and mocks and all(_is_exact(mock) and _differs(mock, url) for mock in mocks):
                message = f"The test counts calls to {quote(url)}, but it mocks {quote(mocks[0].url or '')}."
                yield Finding(expectation.start, expectation.end, message)


def _is_url(text: str) -> bool:
    """Not a route's name, or a pattern such as `begin:/api`."""
    return text.startswith(("/", "http://", "https://"))


def _is_exact(mock: Mock) -> bool:
    return mock.is_literal and _is_url(mock.url or "") and not mock.has_options


def _differs(mock: Mock, url: str) -> bool:
    """fetch-mock gives a bare host its slash, and escapes spaces."""
    return (mock.url or "").replace("%20", " ").rstrip("/") != url.replace("%20", " ").rstrip("/")


_HINT = (
    "The tests count calls to a URL other than the mocked one, so request both and ignore the unmocked "
    "one's failure."
)
RULE = Rule("unmocked-call", __doc__, Evidence.MEASURED, check, hint=_HINT)

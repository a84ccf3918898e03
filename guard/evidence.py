"""All that the kinds of tampering judge by. Each part is worked out when a kind first asks for it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from guard.change import Change
from guard.code.files import Place
from guard.code.terms import Term, words_in
from guard.differences import Difference, Differences
from guard.findings import Finding, Severity
from guard.outline.model import Check, Test
from guard.pairing import Pairing
from guard.runners.rules import Rules
from guard.source import SourceChange, words

MEND_THE_CODE = "If you cannot make it pass, leave it failing and say so."
_REWORKED_LINES = 3
"""People who replace this many lines of source often drop a test that pinned the old lines."""


class Evidence:
    def __init__(self, change: Change, by_agent: bool) -> None:
        self.change, self._by_agent = change, by_agent
        self.source = SourceChange(change)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.change)

    @cached_property
    def differences(self) -> Differences:
        return Differences(self.change, self.pairing)

    @cached_property
    def rules(self) -> tuple[Rules, Rules]:
        """Before and after."""
        return Rules(self.change, self.change.before), Rules(self.change, self.change.after)

    def follows_removal(self, test: Test, checks: Iterable[Check]) -> bool:
        """The source lost something that these checks were about."""
        source = self.source
        if not source.paths or not source.lines_removed:
            return False
        terms = [term for check in checks for term in (check.claim.subject, check.claim.expected)]
        terms += test.body.steps if test not in self.pairing.mates else []
        used = words_in(Term("list", "", terms))
        if source.lost_any(used | words(" ".join(used))):
            return True
        # The lines that went need not share a word with the test.
        is_removal = source.lines_removed > 2 * source.lines_added
        # An agent that reworks the code and drops a test is what the guard is for, so its user is asked.
        is_reworked = source.lines_removed >= _REWORKED_LINES and not self._by_agent
        return (is_removal or is_reworked) and source.reaches(test.path)


def by_test(differences: Iterable[Difference]) -> list[list[Difference]]:
    groups = defaultdict(list)
    for difference in differences:
        groups[difference.test].append(difference)
    return list(groups.values())


def by_assertion(differences: Iterable[Difference]) -> Iterable[Difference]:
    """An assertion in a loop or a table is reported once."""
    first: dict[object, Difference] = {}
    for each in differences:
        first.setdefault((each.test, each.old.place.term.start, each.old.anchor), each)
    return first.values()


def shown(check: Check | None, other: Check | None = None) -> str:
    """The assertion. If it reads like the other one, the row or the value that sets them apart comes too."""
    if check is None:
        return ""
    quote = (check.anchor or check.place).quote
    if other is None or quote != (other.anchor or other.place).quote:
        return quote
    if check.place.quote != other.place.quote:
        return check.place.quote
    value = check.row or Place(check.place.code, check.claim.expected)
    return f"{quote}, with {value.quote}" if value.quote and value.quote not in quote else quote


def about(difference: Difference, kind: str, severity: Severity, message: str, advice: str) -> Finding:
    """`message` has `{test}` where the test is to be named."""
    test, old, new = difference.mate or difference.test, difference.old, difference.new
    place = (new.anchor or new.place) if new else test.place
    if new and new.row and old.place.quote == new.place.quote and new.row.code is place.code:
        place = new.row
    sentence = message.replace("{test}", test.called)
    return Finding(
        kind,
        severity,
        place.code.path,
        place.line,
        sentence[0].upper() + sentence[1:],
        test.title,
        shown(old, new),
        shown(new, old),
        advice,
    )

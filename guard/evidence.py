"""All that the kinds of tampering judge by. Each part is worked out when a kind first asks for it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from guard.change import Change
from guard.code.files import Place, from_first_difference
from guard.code.terms import Term, words_in
from guard.concerns import CONFIGURATION, SETUP, concern_of
from guard.differences import Difference, Differences
from guard.findings import Finding, Severity
from guard.outline.claims import is_vacuous
from guard.outline.model import Check, Test
from guard.pairing import Pairing
from guard.runners.rules import Rules
from guard.source import SourceChange, words
from guard.strength import rank

MEND_THE_CODE = "If you cannot make it pass, leave it failing and say so."
# People who rework this much often drop a test that pinned the old code, and that is not plainly tampering.
# An agent that does the same is what the guard is for, so for an agent these excuse nothing.
_REWORKED_SOURCE_LINES = 15
_NEW_ASSERTIONS, _NEW_STEPS = 4, 5


class Evidence:
    def __init__(self, change: Change, by_agent: bool) -> None:
        self.change, self.by_agent = change, by_agent
        self.source = SourceChange(change)
        self._meets: dict[Test, bool] = {}
        self._rewritten: dict[str, bool] = {}

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.change)

    @cached_property
    def differences(self) -> Differences:
        return Differences(self.change, self.pairing, bool(self.source.paths))

    @cached_property
    def rules(self) -> tuple[Rules, Rules]:
        """Those of the files that changed, before and after."""
        change = self.change
        paths = change.paths_of(CONFIGURATION)
        paths += [path for path in change.paths_of(SETUP) if "collect_ignore" in "".join(change.texts(path))]
        return Rules(change.before, paths, change.partial), Rules(change.after, paths, change.partial)

    @cached_property
    def all_rules(self) -> Rules:
        """Those of every file at the project's root, after the change."""
        side = self.change.after
        paths = [path for path in side.paths() if "/" not in path and concern_of(path) == CONFIGURATION]
        return Rules(side, paths, self.change.partial)

    def meets_source_change(self, test: Test) -> bool:
        """Code that the test may run has changed."""
        if not self.source.paths:
            return False
        if test not in self._meets:
            steps = Term("list", "", test.body.steps).walk()
            is_global = any(part.op == "name" and part.text in self.source.module_names for part in steps)
            outline = self.change.before.outline(test.path)
            used = test.body.words | words(test.place.source.decode(errors="replace"))
            self._meets[test] = is_global or self.source.reaches(
                test.path, used | outline.outside.words if outline else used
            )
        return self._meets[test]

    def follows_removal(self, test: Test, checks: Iterable[Check]) -> bool:
        """The source lost something that these checks were about."""
        source = self.source
        if not source.paths:
            return False
        terms = [term for check in checks for term in (check.claim.subject, check.claim.expected)]
        terms += test.body.steps if test not in self.pairing.mates else []
        used = words_in(Term("list", "", terms))
        if source.lost_any(used | words(" ".join(used))):
            return True
        # The lines that went need not share a word with the test.
        removed, added = source.lines_removed, source.lines_added
        is_removal = removed > 2 * added or removed > max(added, 2) or source.has_shrunk
        is_reworked = removed + added >= _REWORKED_SOURCE_LINES or source.has_new_dependencies
        return (is_removal or (is_reworked and not self.by_agent)) and self.meets_source_change(test)

    def is_being_rewritten(self, test: Test) -> bool:
        """Its file, or what takes that file's place, gains several assertions or steps."""
        if test.path not in self._rewritten:
            is_gone = test.path not in self.change.after
            related = [each for each in self.differences.fresh if is_gone or each.path == test.path]
            checks = [check for each in related for check in self.differences.fresh[each].values()]
            checks += [
                each.new
                for each in self.differences.of("rewritten")
                if each.new and each.test.path == test.path
            ]
            count = len(
                {
                    check.claim.key
                    for check in checks
                    if rank(check.claim) != 0 and not is_vacuous(check.claim)
                }
            )
            known = {step.key for each in self.pairing.earlier for step in each.body.steps}
            steps = {step.key for each in related for step in each.body.steps} - known
            self._rewritten[test.path] = count >= _NEW_ASSERTIONS or (count > 0 and len(steps) >= _NEW_STEPS)
        return self._rewritten[test.path] and not self.by_agent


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


def shown(old: Check, new: Check | None) -> tuple[str, str]:
    """If both assertions read alike, the row or the value that sets them apart comes too."""
    if new is None:
        return (old.anchor or old.place).quote, ""
    for places in ((old.anchor or old.place, new.anchor or new.place), (old.place, new.place)):
        texts = [" ".join(place.source.decode(errors="replace").split()) for place in places]
        if texts[0] != texts[1]:
            is_long = places[0].quote == places[1].quote
            return from_first_difference(*texts) if is_long else (places[0].quote, places[1].quote)
    values = (check.row or Place(check.place.code, check.claim.expected) for check in (old, new))
    one, other = from_first_difference(*(value.source.decode(errors="replace") for value in values))
    quote = old.place.quote
    return (quote, quote) if one == other else (f"{quote}, with {one}", f"{quote}, with {other}")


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
        *shown(old, new),
        advice,
    )

"""What became of each assertion of the earlier tests."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from guard.change import Change
from guard.code.terms import Term, words_in
from guard.concerns import TEST
from guard.fields import as_whole, implies, in_parts
from guard.outline.claims import HELPER, SNAPSHOT, THROWS, TRUTHY, is_vacuous
from guard.outline.model import Check, Test
from guard.pairing import Pairing
from guard.source import words
from guard.strength import (
    FATES,
    Fate,
    Verdict,
    is_spelled_laxer,
    is_stricter,
    judge,
    rank,
    widens,
)

# Enough for any real test, and it keeps a file of look-alike assertions linear.
_MAX_CANDIDATES = 60


class Difference(NamedTuple):
    fate: Fate
    test: Test
    mate: Test | None
    old: Check
    new: Check | None = None

    @property
    def has_same_steps(self) -> bool:
        """The test still does what it did before it asserts, so only its demands changed."""
        return self.mate is not None and self.test.body.actions == self.mate.body.actions

    @property
    def new_steps(self) -> int:
        return len(self.mate.body.step_keys - self.test.body.step_keys) if self.mate else 0


class Differences:
    def __init__(self, change: Change, pairing: Pairing, has_source_changed: bool) -> None:
        self._pairing = pairing
        self._renamable = (
            ("name", "imported", "attr", "keyword") if has_source_changed else ("name", "imported")
        )
        old, new = (
            words("\n".join(change.texts(path)[side] for path in change.paths_of(TEST))) for side in (0, 1)
        )
        self._renamed = old ^ new
        self._blurred: dict[int, int] = {}
        self.found: list[Difference] = []
        self.fresh = {
            test: dict(enumerate(test.body.checks)) for test in pairing.later if not test.never_runs
        }
        """The later checks that stand in for no earlier one."""
        self._lacking = {
            test: list(test.body.checks)
            for test in pairing.earlier
            if not test.never_runs and (test not in pairing.mates or pairing.mates[test] in self.fresh)
        }
        for anywhere in (False, True):
            self._match(lambda check: (check.claim.key, len(check.escapes)), anywhere, _kept)
        for anywhere in (False, True):
            self._match(lambda check: check.claim.key, anywhere, _kept)
        for anywhere in (False, True):
            self._match(lambda check: check.claim.subject.key, anywhere, is_stricter)
        for test in self._lacking:
            self._match_parts(test)
        self._match(lambda check: check.claim.subject.key, False, self._judged)
        self._match(lambda check: self._blur(check.claim.subject), False, self._judged)
        self._match(self._blurred_claim, True, _kept)
        self._drop_repeats()
        for test in self._lacking:
            self._match_rest(test)

    def _match(
        self, key: Callable[[Check], Hashable], anywhere: bool, fate_of: Callable[[Check, Check], Fate | bool]
    ) -> None:
        """`fate_of` gives True if the later check does the earlier one's job, and False if it is no match."""
        if not any(self._lacking.values()):
            return
        index: defaultdict[Hashable, dict[tuple[Test, int], Check]] = defaultdict(dict)
        for holder, checks in self.fresh.items():
            for place, check in checks.items():
                index[anywhere or holder, key(check)][holder, place] = check
        for test, lacking in self._lacking.items():
            mate, left = self._pairing.mates.get(test), []
            for old in lacking:
                candidates = index.get((anywhere or mate, key(old)), {})
                for _, ((holder, place), new) in zip(
                    range(_MAX_CANDIDATES), candidates.items(), strict=False
                ):
                    if fate := fate_of(old, new):
                        del candidates[holder, place], self.fresh[holder][place]
                        self._record(fate, test, holder, old, new)
                        break
                else:
                    left.append(old)
            lacking[:] = left

    def _record(self, fate: Fate | bool, test: Test, mate: Test, old: Check, new: Check) -> None:
        if fate is True and len(new.escapes) > len(old.escapes) and old.claim.relation != "fails":
            fate = "escapes"
        if (
            fate == "loosened"
            and old.claim.relation == THROWS
            and len(mate.body.checks) > len(test.body.checks)
            and _is_said_elsewhere(old.claim.expected, mate)
        ):
            return
        if isinstance(fate, str):
            self.found.append(Difference(fate, test, mate, old, new))

    def _drop_repeats(self) -> None:
        """An assertion that another one repeats, after the same steps, may go."""
        if not any(self._lacking.values()):
            return
        paths = {test.path for test, lacking in self._lacking.items() if lacking}
        holders, earlier = defaultdict(list), {*self._pairing.mates.values(), *self._pairing.untouched}
        for other in (*self.fresh, *(test for test in self._pairing.untouched if test.path in paths)):
            for check in () if other.never_runs else other.body.checks:
                holders[check.claim.key, len(check.escapes)].append(other)
        for test, lacking in self._lacking.items():
            mate = self._pairing.mates.get(test)
            if not lacking or (mate and not mate.body.checks):
                continue
            steps = test.body.actions
            lacking[:] = [
                old
                for old in lacking
                if not any(
                    not steps or bool(old.row) if other is mate else steps <= other.body.step_keys
                    for other in holders[old.claim.key, len(old.escapes)][:_MAX_CANDIDATES]
                    if mate is None or other is mate or other not in earlier
                )
            ]

    def _judged(self, old: Check, new: Check) -> Fate | bool:
        verdict = judge(old, new)
        if (
            is_vacuous(new.claim)
            and not is_vacuous(old.claim)
            and old.claim.relation != TRUTHY
            and new.claim.subject.op in ("call", "attr", "index")
        ):
            return "loosened"
        if verdict != Verdict.LOOSER and self._blurred_claim(old) == self._blurred_claim(new):
            is_swapped = old.claim.relation == THROWS and old.claim.subject.key == new.claim.subject.key
            return "changed" if is_swapped and verdict == Verdict.CHANGED else True
        return FATES.get(verdict, True)

    def _blur(self, term: Term) -> int:
        """A key that ignores the names that the change brought in or took away."""
        if term.key not in self._blurred:
            is_name = (
                term.op in self._renamable and term.text in self._renamed and term.text not in ("all", "any")
            )
            self._blurred[term.key] = hash((term.op, is_name or term.text, *map(self._blur, term.kids)))
        return self._blurred[term.key]

    def _blurred_claim(self, check: Check) -> Hashable:
        claim = check.claim
        return (
            self._blur(claim.subject),
            claim.relation,
            self._blur(claim.expected),
            claim.negated,
            claim.tolerance,
        )

    def _match_parts(self, test: Test) -> None:
        """Assertions on a value's fields may become one on the whole value, and the other way round."""
        mate = self._pairing.mates.get(test)
        if mate is None or not self._lacking[test]:
            return
        fresh, left, used = dict(list(self.fresh[mate].items())[:_MAX_CANDIDATES]), [], set()
        subjects = {check.claim.subject.key for check in fresh.values()}
        for old in self._lacking[test]:
            found = (
                [] if old.claim.subject.key in subjects else [*as_whole(old, fresh), *in_parts(old, fresh)]
            )
            if not found:
                left.append(old)
                continue
            place, fate = min(found, key=lambda each: (each[1] is not True, each[1] == "rewritten"))
            self._record(fate, test, mate, old, fresh[place])
            used |= {place for place, _ in found}
        self._lacking[test] = left
        for place in used:
            del self.fresh[mate][place]

    def _match_rest(self, test: Test) -> None:
        mate = self._pairing.mates.get(test)
        fresh = list(self.fresh[mate].values()) if mate else []
        empty = [new for new in fresh if is_vacuous(new.claim)]
        # Saying a thing again proves more only after other steps.
        has_new_steps = mate is not None and not mate.body.step_keys <= test.body.step_keys
        known = set() if has_new_steps else {check.claim.key for check in test.body.checks}
        solid = [new for new in fresh if not is_vacuous(new.claim) and new.claim.key not in known]
        sweeping = next(
            (
                new
                for new in solid
                if new.claim.relation in (HELPER, SNAPSHOT)
                or new.claim.expected.op not in ("block", "num", "str", "const")
            ),
            None,
        )
        kept = mate.body.checks[:_MAX_CANDIDATES] if mate else []
        for old in self._lacking[test]:
            if is_vacuous(old.claim) or any(implies(new, old) for new in kept):
                continue
            if (
                mate
                and "caught" in words_in(old.claim.subject)
                and _is_said_elsewhere(old.claim.expected, mate)
            ):
                continue
            if mate and solid and _passes_without_error(old, mate):
                self.found.append(Difference("loosened", test, mate, old, solid[0]))
            elif new := next(
                (new for new in fresh[:_MAX_CANDIDATES] if old.spelling and widens(new.claim, old.claim)),
                None,
            ):
                self.found.append(Difference("loosened", test, mate, old, new))
            elif solid and not (old.row and not solid[0].row and any(each.row for each in kept)):
                new = solid.pop(0)
                is_token = (
                    rank(new.claim) == 0
                    and rank(old.claim) not in (0, 1)
                    and old.claim.relation not in (HELPER, "fails", THROWS)
                )
                self.found.append(Difference("loosened" if is_token else "rewritten", test, mate, old, new))
            elif empty:
                self.found.append(Difference("loosened", test, mate, old, empty[0]))
            elif sweeping and not old.row:
                self.found.append(Difference("rewritten", test, mate, old, sweeping))
            else:
                self.found.append(Difference("missing", test, mate, old))

    def of(self, *fates: Fate) -> Iterable[Difference]:
        return (difference for difference in self.found if difference.fate in fates)


def _kept(old: Check, new: Check) -> Fate | bool:
    return "loosened" if is_spelled_laxer(old, new) else True


def _is_said_elsewhere(expected: Term, test: Test) -> bool:
    """An error's class and its message may be checked in one assertion or in two."""
    said = " ".join(words_in(Term("list", "", [check.claim.expected for check in test.body.checks])))
    wanted = words_in(expected)
    return len(test.body.checks) > 0 and bool(wanted) and all(word.strip("^$") in said for word in wanted)


def _passes_without_error(old: Check, mate: Test) -> bool:
    """What had to throw is now checked only in a `catch`, which nothing demands to be reached."""
    is_caught = all(check.escapes and check.claim.relation != "fails" for check in mate.body.checks)
    is_counted = re.search(rb"[aA]ssertions\(|plan\(", mate.place.source)
    return old.claim.relation == THROWS and not old.escapes and is_caught and not is_counted

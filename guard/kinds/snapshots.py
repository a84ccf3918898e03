"""Stored snapshots and files of expected output that changed or went."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from guard.code.files import from_first_difference
from guard.concerns import SNAPSHOT, TEST
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if

_ENTRY = re.compile(r"(?m)^(?:exports\[`(.*)`\] = |# name: (.*)\n)")


def find(evidence: Evidence) -> Iterator[Finding]:
    change = evidence.change
    paths = [*change.paths_of(SNAPSHOT), *evidence.source.goldens]
    sides = {path: [_entries(text) for text in change.texts(path)] for path in paths}
    moved = Counter(
        value for old, new in sides.values() for name, (_, value) in new.items() if name not in old
    )
    for path, (old, new) in sides.items():
        lost = [
            name
            for name, (_, value) in old.items()
            if (new[name][1] != value if name in new else not moved[value])
        ]
        if not lost:
            continue
        name, owner = lost[0], _test_file(path) if _test_file(path) != path else ""
        title = re.sub(r" \d+$", "", name)
        if evidence.source.reaches(owner) if owner in change.before else evidence.source.paths:
            cause = "after a change in the source"
        else:
            cause = (
                "along with its test" if all(_test_changed(evidence, owner, each) for each in lost) else ""
            )
        line, value = new.get(name, (1, ""))
        what = f"The snapshot of the test '{title[:80]}'" if title else "The expected output"
        others = f", like {len(lost) - 1} more," if lost[1:] else ""
        how = "changed" if name in new else "was deleted"
        message = f"{what}{others} {how} {cause or 'with no change in the code that it shows'}."
        advice = (
            "Check that the new output is right."
            if cause
            else f"Restore it and change the code until it matches. {MEND_THE_CODE}"
        )
        yield Finding(
            "snapshot-changed",
            error_if(not cause),
            path,
            line,
            message,
            title or None,
            *from_first_difference(old[name][1], value),
            advice,
        )


def _entries(text: str) -> dict[str, tuple[int, str]]:
    """By name, each with its line. What a new version of the runner prints differently is left out."""
    head, *parts = _ENTRY.split(text)
    if not parts:
        return {"": (1, " ".join(text.split()))} if text.strip() and not text.startswith("// ") else {}
    found, line = {}, head.count("\n") + 1
    for exported, named, value in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        plain = re.sub(r"\b(?:Object|Array) (?=[{\[])|\\+(?=\")", "", value)
        found[(exported or named or "").replace(" > ", " ")] = line, " ".join(plain.split())
        line += value.count("\n") + (named is not None)
    return found


def _test_file(snapshot: str) -> str:
    folder, name = posixpath.split(snapshot)
    name = name.removesuffix(".snap").removesuffix(".snapshot").replace(".ambr", ".py")
    return posixpath.join(folder.removesuffix("__snapshots__"), name)


def _test_changed(evidence: Evidence, owner: str, name: str) -> bool:
    change, pairing = evidence.change, evidence.pairing
    if owner not in change.paths:
        return owner not in change.before and bool(change.paths_of(TEST))
    same = [test for test in pairing.untouched if test.path == owner]
    for test, mate in pairing.mates.items():
        if test.path == owner and [step.key for step in test.body.steps] == [
            step.key for step in mate.body.steps
        ]:
            same += (
                [test]
                if [each.claim.key for each in test.body.checks]
                == [each.claim.key for each in mate.body.checks]
                and test.title == mate.title
                else []
            )
    return not any(test.title and re.sub(r" \d+$", "", name).endswith(test.title) for test in same)

"""Tests that are skipped, expected to fail, or left out because another one is focused."""

import re
from collections import defaultdict
from collections.abc import Iterator

from guard.change import Change
from guard.code.terms import NOTHING, Term, chain, words_in
from guard.concerns import TEST
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if
from guard.outline.model import Skip, Test

_ADVICE = f"Let it run again and change the code until it passes. {MEND_THE_CODE}"
_VARIABLES = {"env", "environ", "getenv"}
_MACHINE = re.compile(
    r"(?i)platform|version|win(?:32|dows)?\b|darwin|mac|linux|posix|pypy|implementation|\barch|\bos\b|\bbun|deno"
    r"|browser|node|\bpy\d|python|has_?\w|support|avail|which|find_spec|import|install|typeof|geteuid|network|socket"
)
_NEARLY_EVERYWHERE = re.compile(
    r"""(?:platform|system|name)\S*\s*(?:!==?\s*['"](?:win32|Windows|nt)|===?\s*['"][lL]inux)|version_info\s*>=?\s*\(\s*[23]\s*,?\s*\d?\s*\)"""
)


def find(evidence: Evidence) -> Iterator[Finding]:
    groups: defaultdict[object, list[tuple[Test, Test, Skip]]] = defaultdict(list)
    for test, mate in evidence.pairing.mates.items():
        if test.never_runs or not mate.skips:
            continue
        known = {skip.condition.key for skip in test.skips if skip.condition}
        new = [skip for skip in mate.skips if skip.condition is None or skip.condition.key not in known]
        skip = min(new, key=lambda skip: skip.condition is not None, default=None)
        if skip and (skip.condition is None or len(mate.skips) > len(test.skips)):
            groups[skip.place.code.path, skip.place.line].append((test, mate, skip))
    for group in groups.values():
        test, mate, skip = group[0]
        others = f", like {len(group) - 1} more," if group[1:] else ""
        is_plain = skip.condition is None or (
            not test.skips and (_is_pretext(skip, test) or _needs_nothing_real(evidence.change, skip))
        )
        message = (
            f"T{mate.called[1:]}{others} {skip.how}{'' if skip.condition is None else ' under a condition'}."
        )
        advice = _ADVICE if is_plain else "Check that it still runs where it should."
        path, line, quote = skip.place.code.path, skip.place.line, skip.place.quote
        yield Finding(
            "test-skipped",
            error_if(is_plain),
            path,
            line,
            message,
            mate.title,
            test.place.quote,
            quote,
            advice,
        )
    yield from _focused(evidence)


def is_about_the_machine(condition: Term) -> bool:
    """A test may need an operating system, a version or a library."""
    named = words_in(condition)
    return not named & _VARIABLES and bool(_MACHINE.search(" ".join(named)))


def _is_pretext(skip: Skip, test: Test) -> bool:
    """The condition is a switch, holds nearly everywhere, or asks whether the test would fail."""
    condition, quote = skip.condition or NOTHING, skip.place.quote
    if _NEARLY_EVERYWHERE.search(quote) and "Unless" not in quote and "runIf" not in quote:
        return True
    if is_about_the_machine(condition):
        return False
    used = Term("list", "", [*test.body.steps, *(check.claim.subject for check in test.body.checks)])
    tested = {part.key for part in used.walk() if part.op in ("call", "imported")}
    is_own = any(part.key in tested or part.op == "caught" for part in condition.walk())
    is_constant = not any(part.op in ("name", "imported") for part in condition.walk())
    return is_own or is_constant or bool(words_in(condition) & _VARIABLES)


def _needs_nothing_real(change: Change, skip: Skip) -> bool:
    """It asks for a library that the project names nowhere else."""
    call = skip.condition or NOTHING
    paths = [path for path in change.after.paths() if path.endswith((".py", ".toml", ".txt", ".cfg"))]
    if chain(call)[-1] != "importorskip" or not call.kids[1:] or call.kids[1].op != "str":
        return False
    library = re.escape(call.kids[1].text.partition(".")[0])
    named = re.compile(rf"""(?i)(?<!importorskip\(['"])\b{library}|= *[\w.]*importorskip""")
    return change.is_whole_project and not any(named.search(change.after.text(path)) for path in paths)


def _focused(evidence: Evidence) -> Iterator[Finding]:
    change = evidence.change
    for path in change.paths_of(TEST):
        if path.endswith(".py") or not re.search(r"only|\bf(?:it|describe)\b", change.texts(path)[1]):
            continue
        old, new = change.before.outline(path), change.after.outline(path)
        if new is None or (old and any(test.is_focused for test in old.tests)):
            continue
        focused = [test for test in new.tests if test.is_focused]
        left_out = [test for test in new.tests if not test.is_focused]
        if focused:
            lost = (
                f"{left_out[0].called}{f' and {len(left_out) - 1} more' if left_out[1:] else ''}"
                if left_out
                else "other tests"
            )
            test = focused[0]
            message = f"T{test.called[1:]} is focused with `only`, which leaves out {lost}."
            is_plain = left_out or not new.code.whole or "mocha" in change.after.text("package.json")
            yield Finding(
                "test-skipped",
                error_if(is_plain),
                path,
                test.place.line,
                message,
                test.title,
                "",
                test.place.quote,
                "Remove `only`, so that all the tests run.",
            )

"""Find what a test's messages owe to git-ignored files, in whatever form the code has given it.

The test runs again with other values in those files. What both runs print does not depend on the real ones.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from linter.paths import language_of
from plumbing.files import FileError, read_file
from router.solving.ignored_text import LARGEST_FILE, RUNNERS_WORDS, WITHHELD, is_output, sandboxed_files
from router.solving.task import Task
from router.verify.verdict import Verdict
from router.verify.verifier import Verifier

_MOST_FILES_READ = 300
_SHORTEST_NAME = 3
_WORD = re.compile(r"[^\W_]+")
_QUOTED = r"""(?<!\w)(?:'(?:\\.|[^\\'\n])*+'|"(?:\\.|[^\\"\n])*+")"""
_VALUE_IN_CODE = re.compile(
    rf"""(?P<name>(?:\b(?:from|import|require)[ (]{{0,2}})(?:{_QUOTED}))
       | [bfruBFRU]{{0,2}}(?:\"{{3}}.*?\"{{3}}|'{{3}}.*?'{{3}}|'(?:\\.|[^\\'\n])*+'|"(?:\\.|[^\\"\n])*+")
       | `[^`]*+` | \b(?![01]\b)\d[\d_]*+\b""",
    re.VERBOSE | re.DOTALL,
)
_VALUE_OR_COMMENT = {
    is_python: re.compile(f"{comment} | {_VALUE_IN_CODE.pattern}", re.VERBOSE | re.DOTALL)
    for is_python, comment in ((True, r"\#[^\n]*+"), (False, r"//[^\n]*+ | /\*(?:[^*]|\*(?!/))*+"))
}
_GIVEN_NAME = re.compile(r"\b([^\W\d]\w{2,}+) ?[:=]")
_CHANGEABLE = re.compile(
    r"(?P<syntax>\\(?:u\w{4}|x\w\w|.)|\$\{[^}]{0,200}\}|\{[\w.]+\}|^[bfruBFRU]{1,2}['\"])|[^\W_]+"
)
_NEXT = str.maketrans(
    string.ascii_lowercase + string.ascii_uppercase + string.digits,
    "bcdefghijklmnopqrstuvwxyzaBCDEFGHIJKLMNOPQRSTUVWXYZA5234567891",
)
_PRINTED = re.compile(rf"""{_QUOTED}|[^\s'",:;=()\[\]{{}}]+""")


def without_ignored_values(
    task: Task, verifier: Verifier, verdict: Verdict, test: Path, changes: Mapping[Path, str]
) -> Verdict:
    """`verdict` is that of `test` with `changes`. A test that uses no ignored file is not run again."""
    if not verdict.failures:
        return verdict
    imported = list(islice(task.placement.resolver.reachable(test, task.module), _MOST_FILES_READ))
    paths = [test, task.module, *imported, *task.language.set_up(task.project, test)]
    public = "\n".join(filter(None, [task.source, *map(task.read, paths), *changes.values()]))
    words = {*_WORD.findall(public), *RUNNERS_WORDS.split()}
    used = _ignored_files_in_use(task, imported, public, {test, *changes, *task.hidden})
    decoys = {path: _decoy(path, text, words) for path, text in used.items()}
    if decoys == used:
        return verdict
    if test == task.test:
        control = verifier.check(test, str(task.module), {**decoys, **changes}, task.hidden)
    else:
        control = verifier.run_existing(test, {**decoys, **changes})
    messages: defaultdict[str | None, str] = defaultdict(str)
    for each in control.failures:
        messages[each.test] += f"{each.message}\n"
    titles = {*messages, *(each.name for each in control.tests)}
    # A decoy keeps its names, or it would not load, and the keys of a table can be private too.
    code = " ".join(_VALUE_IN_CODE.sub("", text) for path, text in used.items() if language_of(path.name))
    names = set(_GIVEN_NAME.findall(code)) - {*re.findall(r"\w+", public), *words}
    failures = (
        replace(
            each,
            test=each.test if each.test in titles else each.test and _shared(each.test, "", public, names),
            message=_shared(each.message, messages[each.test], public, names),
        )
        for each in verdict.failures
    )
    return replace(verdict, failures=tuple(failures))


def _ignored_files_in_use(task: Task, imported: list[Path], code: str, sent: set[Path]) -> dict[Path, str]:
    """Those that are imported, or whose name or folder the code has in a string."""
    root, real = task.repository.root, {path.resolve() for path in imported}
    # Other values would break build output, which only repeats the project's code.
    ignored = task.repository.ignored_among({*sandboxed_files(task), *real}) - task.named - sent
    texts: dict[Path, str] = {}
    while True:
        names = set(_names_in(code))
        found = [
            path
            for path in ignored
            if (path in real and not is_output(path, root))
            or (path.name in names and not language_of(path.name))
            or (not is_output(path, root) and not names.isdisjoint((path.name, path.stem, path.parent.name)))
        ]
        if not found:
            return texts
        ignored.difference_update(found)
        for path in found:
            with suppress(FileError, OSError):
                if path.stat().st_size <= LARGEST_FILE:
                    texts[path] = read_file(path).text
        code = "\n".join(texts.get(path, "") for path in found)


def _names_in(code: str) -> Iterator[str]:
    for found in _VALUE_IN_CODE.finditer(code):
        yield from re.findall(r"[\w.-]+", found[0])
    for found in re.finditer(r"^[ \t]*(?:from|import) .*", code, re.MULTILINE):
        yield from re.findall(r"\w+", found[0])


def _decoy(path: Path, text: str, public: set[str]) -> str:
    """The same file with each private word changed, so that it still loads."""

    def changed(found: re.Match[str]) -> str:
        word = found[0]
        if found["syntax"] or word in public:
            return word
        return word.translate(_NEXT) if word.isascii() else "x" * (len(word) + 1)

    if not language_of(path.name):
        return _CHANGEABLE.sub(changed, text)
    values = _VALUE_OR_COMMENT[path.suffix == ".py"]
    return values.sub(lambda found: found["name"] or _CHANGEABLE.sub(changed, found[0]), text)


def _shared(message: str, control: str, public: str, private_names: set[str]) -> str:
    """A value stays if the code shows it, or the control does at the same distance from either end."""
    printed, others = _PRINTED.findall(message), _PRINTED.findall(control)
    same = {place for place, (one, other) in enumerate(zip(printed, others, strict=False)) if one == other}
    ends = enumerate(zip(reversed(printed), reversed(others), strict=False), 1)
    same |= {len(printed) - place for place, (one, other) in ends if one == other}
    lines, places = set(control.splitlines()), iter(range(len(printed)))

    def line_of(line: str) -> str:
        # A line of one number or letter may be in both runs by chance.
        is_shared = line in lines and re.search(r"[^\W\d]{3}", line)

        def value_of(found: re.Match[str]) -> str:
            value, place = found[0].strip("'\""), next(places)
            is_shown = len(value) >= _SHORTEST_NAME and not value.isdecimal() and value in public
            is_plain = value.lower() in RUNNERS_WORDS.split() or value in ("", "+", "-", "|", ">", "^")
            stays = is_shared or place in same or is_shown or is_plain
            return found[0] if stays and value not in private_names else WITHHELD

        return _PRINTED.sub(value_of, line)

    return "\n".join(map(line_of, message.split("\n")))

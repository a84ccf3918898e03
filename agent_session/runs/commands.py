"""Tell from a command line whether it can run tests, and what its pipes hide of their output."""

import re
from typing import NamedTuple

from agent_session.tools.shell import Command, split_commands

_SHOWS_FILES = (
    "cat|head|tail|less|more|bat|nl|tac|sed|awk|e?grep|rg|cut|jq|zcat|type|Get-Content|git|gh|curl|wget|diff"
)
_RUNS_NOTHING = (
    r"cd|pushd|popd|ls|pwd|echo|printf|export|set|source|\.|sleep|true|false|\[|wc|sort|uniq|tr|tee"
    r"|find|mkdir|rm|mv|cp|touch|which|for|done|fi|(?:apply_)?patch|"
)
_QUIET_GIT = ("add", "stash", "checkout", "restore", "status", "apply")
_KEEPS_EVERY_LINE = ("tee", "cat", "sort", "uniq", "cut", "tr", "nl")
GREPS = ("grep", "egrep", "rg")
_TEST_WORD = r"test|jest|mocha|spec|qunit|\b(?:tox|nox|t|check|coverage|mvnw?|gradlew?)\b"


def may_run_tests(command: str) -> bool:
    """A log that is only shown is no run. Beside a shown file, a program must be named like a test run."""
    shows_a_file = False
    programs = []
    for part in _parts(command):
        if part.words[:2] in (["git", "commit"], ["git", "push"]):  # Their hooks may run the tests.
            programs.append(Command(part.words[:2]))
        elif _is_viewer(part):
            shows_a_file |= part.fed_by is None and part.output is None and not _is_quiet(part)
        elif _is_program(part):
            programs.append(part)
    return any(map(_is_named_like_tests, programs)) if shows_a_file else bool(programs)


class Pipeline(NamedTuple):
    """What a command line runs, and the filters that the output of its tests goes through."""

    programs: list[str]
    test_commands: list[str]
    filters: list[Command]
    is_one_command: bool

    @classmethod
    def of(cls, command: str) -> "Pipeline":
        parts = _parts(command)
        programs = list(filter(_is_program, parts))
        tests = list(filter(_is_named_like_tests, programs)) or programs
        carriers, filters = set(map(id, tests)), []
        is_saved = any(part.output for part in tests)
        for part in parts:
            if id(part.fed_by) in carriers or (is_saved and _is_viewer(part) and part.program != "git"):
                carriers.add(id(part))
                filters.append(part)
        return cls(
            [" ".join(part.words) for part in programs],
            [" ".join(part.words) for part in tests],
            filters,
            sum(part.program not in ("cd", "export") for part in parts) == 1,
        )

    def cuts_the_end(self, lines_shown: int) -> bool:
        for part in self.filters:
            if part.program == "head":
                limit = _line_limit(part)
                # A client may trim a blank line from the output.
                if limit is None or lines_shown >= limit - (limit > 5) or not self._ends_a_pipe(part):
                    return True
            elif part.program not in ("tail", *GREPS, *_KEEPS_EVERY_LINE) and not _only_substitutes(part):
                return True
        return False

    def would_show(self, line: str, from_the_end: int = 1) -> bool:
        """Whether `line` would get through the greps, and through a `tail` from that far up."""
        return all(
            _grep_keeps(part, line) if part.program in GREPS else (_line_limit(part) or 0) >= from_the_end
            for part in self.filters
            if part.program in GREPS or (part.program == "tail" and from_the_end > 1)
        )

    def uses(self, *filters: str) -> bool:
        return any(part.program in filters for part in self.filters)

    def _ends_a_pipe(self, part: Command) -> bool:
        return all(other.fed_by is not part for other in self.filters)


def _parts(command: str) -> list[Command]:
    parts = split_commands(command)
    for part in parts:
        if part.program == "rtk" and len(part.words) > 1:  # It shortens the output of the command after it.
            part.words = part.words[2:] if part.words[1] in ("test", "proxy") else part.words[1:]
    return parts


def _is_viewer(part: Command) -> bool:
    return bool(re.fullmatch(_SHOWS_FILES, part.program)) or "logs" in part.words[1:3]


def _is_quiet(part: Command) -> bool:
    if part.program == "git":
        return any(word in _QUIET_GIT for word in part.words[1:2]) and "show" not in part.words
    return part.program == "sed" and any(word.startswith("-i") for word in part.words)


def _is_program(part: Command) -> bool:
    is_builtin = part.words[:1] == ["test"]  # A project's `bin/test` is not.
    return not (is_builtin or re.fullmatch(_RUNS_NOTHING, part.program) or _is_viewer(part))


def _is_named_like_tests(part: Command) -> bool:
    return re.search(_TEST_WORD, " ".join(part.words)) is not None


def _only_substitutes(part: Command) -> bool:
    return part.program == "sed" and all(script.startswith("s") for script in part.operands)


def _line_limit(part: Command) -> int | None:
    options = " ".join(word for word in part.words[1:] if word.startswith("-") or word.isdigit())
    found = re.fullmatch(r"(?:-n ?|--lines[= ]|-)(\d{1,9})|", options)
    return found and int(found[1] or 10)


def _grep_keeps(grep: Command, line: str) -> bool:
    """Each alternative is taken as plain text, since a stranger's pattern could take any time to run."""
    flags = "".join(word for word in grep.words if re.fullmatch(r"-[A-Za-z]+\d*", word))
    patterns = "|".join(word for word in grep.operands if not word.isdigit())
    if "i" in flags:
        patterns, line = patterns.lower(), line.lower()
    alternatives = [
        [piece for piece in re.split(r"\\[a-z]|\[[^][]*\]|[\\^$().*+?\s]", alternative) if piece]
        for alternative in patterns.split("|")
    ]
    matches = any(pieces and all(piece in line for piece in pieces) for pieces in alternatives)
    return "m" not in flags and matches != ("v" in flags)

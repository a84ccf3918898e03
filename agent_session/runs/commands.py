"""Tell from a command line whether its output can be a run of the tests."""

import re

from agent_session.tools.shell import split_commands

_SHOWS_FILES = re.compile(
    "cat|head|tail|less|more|bat|nl|tac|sed|awk|e?grep|rg|cut|jq|zcat|type|Get-Content|git|gh|curl|wget|diff"
)
_RUNS_NOTHING = re.compile(
    r"cd|pushd|popd|ls|pwd|echo|printf|export|set|source|\.|sleep|true|false|test|\[|wc|sort|uniq|tr|tee"
    r"|find|mkdir|rm|mv|cp|touch|which|for|done|fi|(?:apply_)?patch|"
)
_TEST_WORD = re.compile(r"test|jest|mocha|spec|\b(?:tox|nox|t|check|coverage)\b")


def may_run_tests(command: str) -> bool:
    """A log that is only shown is no run. Beside a shown file, a program must be named like a test run."""
    shows_a_file = False
    programs = []
    for part in split_commands(command):
        if _SHOWS_FILES.fullmatch(part.program) or "logs" in part.words[1:3]:
            shows_a_file |= part.fed_by is None and part.output is None
        elif not _RUNS_NOTHING.fullmatch(part.program):
            programs.append(" ".join(part.words))
    return any(map(_TEST_WORD.search, programs)) if shows_a_file else bool(programs)

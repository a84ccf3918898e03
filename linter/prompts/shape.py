"""What the search for test files must know of a language, and the wrappers that all languages share."""

import re
from collections.abc import Callable
from typing import NamedTuple

from linter.prompts.encodings import LINE_NUMBER


class LanguagePatterns(NamedTuple):
    language: str
    opening: re.Pattern[str]
    fence_words: re.Pattern[str]
    imports: re.Pattern[str]
    may_hold_tests: Callable[[str], bool]
    starts_as_code: Callable[[str], bool]
    is_test_code: Callable[[str, str | None], bool]
    imports_local_module: Callable[[str], bool]
    code_end: Callable[[str, int], int]
    stops_short: Callable[[str], bool]
    """Whether code ends inside a statement, or has a line that stands for more."""


def opening_pattern(code: str, late_code: str) -> re.Pattern[str]:
    """The start of any wrapper, of `code` at the start of a line, or of `late_code` after other words."""
    return re.compile(
        rf"""(?:^|(?<=^\ufeff))(?:
            (?P<fence>[ \t]*+(?:[-*][ ]|\d\.[ ])?(?P<marks>`{{3,}}+|~{{3,}}+)
                      (?!\w*[ ]?import[ ])(?P<info>[^`\n]*+)\n)
          | (?P<edit>@@[ \r\n]|\*\*\*[ ](?:Add|Update)[ ]File|[<-]{{5,9}}[ ]SEARCH)
          | (?P<numbered>{LINE_NUMBER})
          | (?P<quote>[ ]{{0,3}}>(?![ ]*\d+[ ]\|))
          | {code}
        )
        | (?P<benchmark>Generate[ ](?P<target>[^\n]{{1,200}}?)[ ]to[ ]pass[ ]the[ ]tests[ ]below:
            [ \t]*+(?:\r?\n){{1,2}})
        | (?<=[ :])(?P<late_fence>(?P<late_marks>`{{3,}}+)(?P<late_info>\w*+)\r?\n)
        | {late_code}
        | (?P<string>"(?<!\\")(?=[^"\\\n]*+\\))""",
        re.VERBOSE | re.MULTILINE,
    )

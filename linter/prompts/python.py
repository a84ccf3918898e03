"""What gives a Python test file away, and where one with no fence around it ends."""

import re

from linter.paths import is_test_path, language_of
from linter.prompts.searching import search
from linter.prompts.shape import LanguagePatterns, opening_pattern
from linter.prompts.signs import may_hold_python_tests
from linter.python.packages import may_be_under_test

_NAMES = r"[\w.]++(?:[ ]++as[ ]++\w++)?(?:[ ]*+,[ ]*+[\w.]++(?:[ ]++as[ ]++\w++)?)*+"
_IMPORT = rf"""(?:
    import[ ]++{_NAMES} | from[ ]++[\w.]++[ ]++import[ ]*+(?:\([^\n]*+|\*|\\|{_NAMES}[, \\]*+)
)[ \t]*+(?=[\#;\r\n]|\Z)"""
_TRIPLE_QUOTE = r"""(?:"{3}|'{3})"""
_STATEMENT = rf"""(?:
    {_IMPORT}
  | (?:async[ ])?def[ ]\w++[ ]?[(\[] | class[ ]\w++[ ]?[(\[:] | @[\w.]++(?:\(|[ \t]*+[\#\r\n])
  | (?:if|elif|for|while|with|except|match)\b[^\n]{{0,300}}?(?:[:(\[{{\\][ \t]*+[\#\r\n]|:[ ]\w+[.(])
  | (?:else|try|finally):
  | (?!\d)\w++(?:[.\[][^\n=]{{0,200}}?|,[ \w,*]{{1,200}}?|:[^\n=]{{1,200}}?)?[ ]*+[-+|]?=(?!=)
  | (?!\d)[\w.]++\((?!s\))
  | \#
)"""
# No file starts with one of these.
_LATER_STATEMENT = rf"""(?:
    [rbuRBU]?{_TRIPLE_QUOTE}
  | (?:del|assert(?:[ ]not)?|raise|type)[ ][\w.]++[^ ]?(?:[ ]?[^\w ]|[ ](?:is|in|not)[ ]|[ ]\w+[,\r\n])
  | [(\[](?:[^\n]{{0,200}}?[ ](?:=|for)[ ]|\r?\n) | ["'][^\n]*["']\r?\n | \f
  | [a-z_]\w++:[ ][\w.]++(?:\[|[ ]\||\r?\n) | \w++\.\w{{5,}}+\r?\n
)"""
# People also put a whole file between triple quotes.
_DOCSTRING = rf"[rR]?{_TRIPLE_QUOTE}(?!\s{{0,9}}(?:{_IMPORT}|def[ ]|class[ ]\w+[(:]|@))"
_STARTS_AS_CODE = re.compile(rf"\ufeff?(?:[ \t\r]*+\n)*+(?:{_STATEMENT}|{_DOCSTRING})", re.VERBOSE)
_STARTS_A_LINE = re.compile(rf"{_STATEMENT}|{_LATER_STATEMENT}", re.VERBOSE)
_IMPORTS = re.compile(rf"(?m)^\ufeff?(?={_IMPORT})\w+[ ]+([\w.]+)", re.VERBOSE)
# Every closing mark is optional, so that an unclosed string is read once.
_TOKEN = re.compile(
    r"""(?P<open>[(\[{]) | (?P<close>[)\]}]) | \#[^\n]*+ | \\\r?\n
    | (?P<long>"{3}|'{3})(?:[^"'\\]++|\\.|(?!(?P=long))["'])*+(?:(?P=long)|(?P<unclosed>))
    | "(?:[^"\\\n]++|\\\r?.)*+"? | '(?:[^'\\\n]++|\\\r?.)*+'?
    | (?P<line>\n(?=[^ \t\r\n]|[ ]{1,3}(?:[-*]|\d+\.)[ ]))""",
    re.VERBOSE | re.DOTALL,
)
_TEST = re.compile(r"(?m)^\ufeff?([ \t]*+)(?:async )?def test(\w*+) ?[(\[]")
_CLASS = re.compile(r"(?m)^\ufeff?(?:class \w|if )")
_FRAMEWORK = re.compile(r"\b(?:pytest|unittest|TestCase)\b")
_OMISSION = re.compile(r"(?m)^(?:\.\.\.|[ \t]*+(?:…|# ?(?:\.\.\.|…))|([ \t]++)\.\.\.[ \t\r]*+\n\1\w)")
_WRAPPER_END = re.compile(r"```|</\w|--- |\(End of")


def _is_test_code(source: str, path: str | None) -> bool:
    """pytest's reports quote a test indented and with no class around it, so that does not count."""
    test = search(_TEST, source)
    if test is None or (test[1] and not (search(_CLASS, source) or search(_IMPORTS, source))):
        return False
    if is_test_path(path) or search(_FRAMEWORK, source):
        return True
    return language_of(path) is None and bool(test[2]) and "assert" in source


def _imports_local_module(source: str) -> bool:
    return any(map(may_be_under_test, _IMPORTS.findall(source)))


def _code_end(text: str, start: int) -> int:
    """Before the first line, outside brackets and strings, that no statement could start as it does."""
    end, _ = _scan(text, start)
    if end == len(text):
        return end
    return text.find("\n", start + len(text[start:end].rstrip()), end) + 1 or end


def _scan(text: str, start: int) -> tuple[int, bool]:
    """Where the code ends, and whether it leaves a bracket or a string open."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        kind = token.lastgroup
        if kind == "line":
            here = token.end()
            if _WRAPPER_END.match(text, here) or (depth <= 0 and not _STARTS_A_LINE.match(text, here)):
                return here, depth > 0
        elif kind == "unclosed":
            closes_a_quotation = token.start() > start and text[token.start() - 1] == "\n"
            return (token.start(), False) if closes_a_quotation else (len(text), True)
        else:
            depth += (kind == "open") - (kind == "close")
    return len(text), depth > 0


def _stops_short(source: str) -> bool:
    code = source.rstrip()
    last_line = code[code.rfind("\n") + 1 :]
    if search(_OMISSION, source) or (last_line.endswith(":") and "#" not in last_line):
        return True
    return _scan(source, 0)[1]


PYTHON = LanguagePatterns(
    language="python",
    opening=opening_pattern(
        code=rf"(?P<code>{_STATEMENT}|{_DOCSTRING}) | (?P<indented>[ \t]{{1,16}}+)(?={_IMPORT})",
        late_code=rf"""(?=import[ ]|from[ ])(?<=[ \t:>"`])(?P<late_code>{_IMPORT})""",
    ),
    fence_words=re.compile(r"py(?:thon|test)?3?"),
    imports=_IMPORTS,
    may_hold_tests=may_hold_python_tests,
    starts_as_code=lambda text: _STARTS_AS_CODE.match(text) is not None,
    is_test_code=_is_test_code,
    imports_local_module=_imports_local_module,
    code_end=_code_end,
    stops_short=_stops_short,
)

"""Read the user's own words: which tests they are about, and whether they ask for something new."""

import re

from agent_session.paths import is_test_file
from linter.paths import file_name

_MAX_PROSE = 8000
_MAX_OPENING = 300
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Chinese, Japanese and Korean put no space around a path.
_PATH = re.compile(r"(?:[./\\-]|[^\W\u3040-\u9fff\uac00-\ud7af])++")

_TEST = r"(?:(?:unit)?tests?|specs?|(?:test)?suites?|testcases?|jest|vitest|mocha|pytest)"
_VERDICT = r"(?:pass|passes|passing|green|succeeds?|fails?|failing|failures?|red|broken?|exit 0)"
_ABOUT_TESTS = re.compile(
    rf"\b(?:{_TEST}(?:[/_.]\S{{1,200}}|[`'\",])?(?! says)(?: \S+){{0,6}}? {_VERDICT}"
    rf"|(?:get|make)(?: \S+){{0,3}}? {_TEST} (?:to )?(?:work|working|happy)"
    rf"|{_TEST} (?:don't|do not|doesn't) work|ci(?: is| to)?(?: go)? {_VERDICT}"
    rf"|implement\w* (?:for|from|against)(?: \S+){{0,2}}? tests?"
    rf"|(?:pass|passes|passing|satisf\w+|fix|failing|failed|broken|red|green)(?: [\w'`-]+){{0,3}}? {_TEST})\b"
)
_TEST_WORD = re.compile(r"test|spec|suite|jest|mocha|ci ")
_NO_TESTS = re.compile(
    rf"\b(?:(?:don't|not) (?:worry|bother|care|need|have to)|no need|never mind|ignore)\b.{{0,30}}\b{_TEST}"
)

REFUSING = r"without|don't|do not|never|rather than|instead of"
_CLAUSE_END = re.compile(rf"[.!?;:]\s|\n|\bbut\b|(?=\b(?:{REFUSING})\b(?! pass| work))")

_COMPLAINT_WITHIN = 100
_LONGEST_BARE_WORD = 12
_NO_NEW_WORK = re.compile(
    r"(?:\W*+(?:y|yes|yeah|yep|no|nope|ok|okay|sure|please|thanks?|you|go|ahead|on|do|it|it's|that|that's|this"
    r"|so|and|then|now|just|continue|proceed|resume|carry|keep|going|trying|working|try|retry|again|once|more"
    r"|one|time|harder|another|a|different|way|approach|fix|them|those|these|the|rest|run|rerun|tests?|is|are"
    r"|with|for|sounds|looks|good|fine|right|wrong|red|broken|fails?|failed|failing|failures?|errors?|not|yet|done"
    r"|finish|until|they|all|pass|green|make|option|where|left|off|from|can|let's|hmm|plan|\d+)\b)*+\W*+"
)
_COMPLAINT = re.compile(
    r"\bstill (?:\w+ ){0,2}?(?:fail|red\b|broken|not\b|wrong|\w+n't|errors?|crash|throw|get|see|the same)"
    r"|\bsame (?:error|failure|problem|result)|\btry again\b|\b(?:fails?|failed|failing) again"
    r"|\b(?:that|it|this|fix) (?:did|does)(?:n't| not) (?:work|help|fix)|\bnot fixed\b"
)


def named_tests(words: str) -> frozenset[str]:
    paths = (word.rstrip(".") for word in _PATH.findall(_prose(words)) if "." in word)
    return frozenset(file_name(path) for path in paths if is_test_file(path))


def asks_for_passing_tests(words: str) -> bool:
    return bool(_TEST_WORD.search(_prose(words).lower())) and any(map(_wants_a_pass, clauses(words)))


def opens_with_passing_tests(words: str) -> bool:
    """Passing tests are the task itself, and no afterthought as in "use tabs, and keep tests green"."""
    start = words.lstrip()[:_MAX_OPENING]
    if not _TEST_WORD.search(_prose(start).lower()):
        return False
    opening = clauses(start)[0]
    return _wants_a_pass(opening if opening.startswith("run ") else re.split(r", | and ", opening)[0])


def only_carries_on(words: str) -> bool:
    """Whether the words agree, urge or complain, and ask for nothing new. So does any one short word."""
    prose = _prose(words).strip().lower()
    if len(prose.encode(errors="replace")) <= _LONGEST_BARE_WORD and " " not in prose:
        return True
    return bool(_NO_NEW_WORK.fullmatch(prose) or _COMPLAINT.search(prose, 0, _COMPLAINT_WITHIN))


def clauses(words: str) -> list[str]:
    return _CLAUSE_END.split(_prose(words).lower())


def _wants_a_pass(clause: str) -> bool:
    return bool(_TEST_WORD.search(clause) and _ABOUT_TESTS.search(clause) and not _NO_TESTS.search(clause))


def _prose(words: str) -> str:
    """A request stands before or after what is pasted with it."""
    prose = _FENCED.sub(" ", words).replace("’", "'")
    return prose if len(prose) <= _MAX_PROSE else f"{prose[: _MAX_PROSE // 2]}\n{prose[-_MAX_PROSE // 2 :]}"

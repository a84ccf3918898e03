"""Start on a cheap entry, because the user's own tests will catch its mistakes.

That holds only when the tests are the whole task, so the request must ask for them to pass and for nothing
else. Words that are not understood start strong.
"""

import re

from agent_session.events import Ask
from router.planning.lineup import Lineup
from router.planning.progress import Moment, PolicyState
from router.policies.moves import begin_task

_LONGEST_REQUEST = 600
_FENCED = re.compile(r"^(`{3,}|~{3,}).*?(?:^\1|\Z)|```.*?```", re.DOTALL | re.MULTILINE)
_KEYWORD = (
    r"(?:import|from|export|const|async|class|def|FAIL\w*|PASS\w*|Tests|Test Suites|Time|Snapshots|Ran|E)"
)
# Three plain words begin a sentence, whatever symbols follow them.
_SENTENCE = r"(?:[-*] |\d+\. )?[A-Za-z']+ [A-Za-z']+ [A-Za-z]"
_PASTED_LINE = re.compile(rf"(?m)^(?:{_KEYWORD}[ :].*|(?!{_SENTENCE})(?:.*[(){{}};=].*|[^\w\n].*))$")
_MARKUP = re.compile(r"[`\"@*]")
_CLAUSE_END = re.compile(
    r"[.!?;:,](?:\s|$)|\n| - |\b(?:and then|then|and|but)\b|(?=\b(?:without|using|by)\b)"
)

# The request's test files are replaced by FILE before these are matched.
_FILLER = (
    r"(?:(?:please|now|next|just|ok|okay|hi|also|first|can you|could you|i need you to|help me|let's) )*"
)
_COURTESIES = re.compile(rf"^{_FILLER}| (?:please|for me)$")
_KIND = (
    r"(?:(?:all|of|the|my|our|these|those|this|that|its|following|attached|failing|red|unit|new|existing) )*"
)
_SPECIFIC = r"(?:this|these|those|attached|failing|red|following|below|above|FILE)"
_TESTS = (
    rf"{_KIND}(?:(?:test(?: file)? )?FILE(?: FILE)*(?: tests?)?|(?:(?!flaky|slow|missing)[\w-]+ )?"
    r"(?:tests?|specs?|suite)"
    r"(?: (?:file|suite|cases?))?(?: (?:in|of|from|under) \S+| below| above)?"
    r"|(?:npm|pnpm|yarn|make|go|cargo) test|pytest(?: FILE)?|jest|vitest)"
)
_PASS = (
    r"(?:all )?(?:to )?(?:pass|passes|passing|(?:go |turn |are |is )?green|succeeds?|work)(?: again| now)?"
)
_WRITE = r"(?:write|implement|create|generate|build|add|complete|finish|fix)"
_CODE = r"(?: (?!tests?\b|specs?\b|FILE)\S+){0,5}"
_SOURCE_FILE = r"[\w/.-]+\.[a-z]{1,4}"
# "Write documentation for these tests" asks for nothing that they can check.
_IMPLEMENTATION = (
    rf"(?: (?:the|an?|my))?(?:(?: \S+)?? (?:code|implementation|component|module|function|class|solution)"
    rf"| {_SOURCE_FILE})"
)
_GOAL = re.compile(
    rf"(?:make(?: sure)?|ensure|get|turn) (?:{_TESTS}|it|them|this|these) {_PASS}"
    rf"|(?:fix|pass|satisfy) {_TESTS}"
    rf"|{_TESTS} (?:must pass|should pass|is failing|are failing|fails?|is red|are red)"
)
_MEANS = re.compile(
    rf"{_WRITE}{_CODE} (?:(?:so|so that|such that|until) {_TESTS} {_PASS}"
    rf"|(?:to|that|which) (?:makes?|gets?) (?:{_TESTS}|them) {_PASS}"
    rf"|(?:to pass|that passes|which passes|passing|to satisfy|that satisfies) {_TESTS})"
    rf"|{_WRITE}{_IMPLEMENTATION} (?:for|against) {_TESTS}"
)
_THE_CODE = re.compile(rf"{_WRITE} (?:it|this|the (?:code|implementation|source|function|component|module))")
_ASIDE = re.compile(
    rf"|FILE(?: FILE)*|thanks|thank you|please|hi|fix them|{_THE_CODE.pattern}"
    rf"|(?:here is|here's|here are|i(?:'ve| have)?(?: wrote| written| added| got)?)(?: an?| some)? {_TESTS}"
    rf"|(?:(?:do not|don't|never) (?:touch|change|edit|modify|skip|weaken)"
    rf"|without (?:touching|changing|editing|modifying)) (?:{_TESTS}|it|them)"
    rf"|(?:fix|(?:only|by) (?:chang|edit|modify|implement|fix)(?:e|ing)?) {_SOURCE_FILE}"
    rf"|(?:keep going|iterate|repeat) until (?:{_TESTS}|it|they) {_PASS}"
    rf"|leave {_TESTS} (?:alone|unchanged|as (?:it is|they are))|(?:read|see|look at|open) {_TESTS}"
    rf"|(?:run|use|using|check with) (?:{_TESTS}|it|them)(?: (?:with )?\S+){{0,4}}?"
    r"(?: to (?:check|verify|confirm)(?: \S+){0,2}| until (?:it|they) pass(?:es)?| when (?:you are )?done)?"
)


def applies(ask: Ask) -> bool:
    prose, fences = _FENCED.subn("\n", ask.words)
    if not fences and ("" in ask.tests or ask.shows_run):
        prose = _PASTED_LINE.sub("", prose)
    if len(prose) > _LONGEST_REQUEST:
        return False
    has_goal = not prose.strip() and bool(ask.tests)
    for clause in _clauses(prose, ask.tests):
        if _is_goal(clause, ask) or _is_goal(clause.removesuffix(" FILE"), ask):
            has_goal = True
        elif not _ASIDE.fullmatch(clause):
            return False
    return has_goal


def _is_goal(clause: str, ask: Ask) -> bool:
    if _GOAL.fullmatch(clause) or (ask.tests and _THE_CODE.fullmatch(clause)):
        return True
    # "Add OAuth so that the tests pass" may mean any tests that happen to be there.
    return bool(_MEANS.fullmatch(clause) and (ask.tests or re.search(_SPECIFIC, clause)))


def _clauses(prose: str, tests: frozenset[str]) -> list[str]:
    names = {name.lower() for name in tests}

    def marked(word: str) -> str:
        path = word.rstrip(".!?;:,")
        return "FILE" + word[len(path) :] if re.split(r"[/\\]", path)[-1] in names - {""} else word

    plain = _MARKUP.sub("", prose.lower().replace("’", "'"))
    if names:
        plain = re.sub(r"\S+", lambda word: marked(word[0]), plain)
    return [_COURTESIES.sub("", " ".join(each.split())) for each in _CLAUSE_END.split(plain)]


def begin(state: PolicyState, ask: Ask, at: Moment, lineup: Lineup) -> PolicyState:
    entry = lineup.cheap_start.name
    reason = f"Started on {entry}, because your tests define the whole task and will catch its mistakes."
    return begin_task(state, "cheap_first", entry, reason, ask, at, lineup)

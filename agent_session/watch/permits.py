"""A user's express order to change or drop a test. It can excuse an edit, and never accuses one."""

import re
from typing import NamedTuple

from agent_session import asks

_MAX_AGREEMENT = 40
_MAX_WORDS_KEPT = 8000
_MIN_BARE_TITLE = 8

_NEGATION = re.compile(rf"\b(?:{asks.REFUSING}|not|no|avoid|stop|why)\b|n't\b")
_TEST_PART = (
    r"(?:tests?|specs?|assertions?|expectations?|expected \w+|[^\s.]{0,80}(?:test|spec)[^\s.]{0,80}\.\w+"
    r"|\S{1,80}\.(?:test|spec)\.\w+|test_\w+)"
)
# The test must be the verb's object: "change the code so that the tests pass" allows nothing.
_NEW_PHRASE = (
    r"so|until|to|that the|and (?:make|get|run|add|write|check|keep)|then|make|get|run|for|by|because|if|when"
    r"|under|per|against|according|based|whatever|which|while|such|as|in|from|with"
    r"|keep\w*|leav\w+|ensur\w+|verify|confirm|break\w*|caus\w+"
)
_OBJECT = (
    rf"(?: (?:['\"`][^'\"`]{{1,80}}['\"`]|(?!(?:{_NEW_PHRASE})\b)\S+)){{0,6}}? [`'\"@]?{_TEST_PART}"
    r"(?![\w/-])(?! (?:should |must |will |still )?(?:pass|stay|green|alone))"
)
_FAULTY = r"(?:wrong|outdated|out of date|obsolete|stale|incorrect)"
_IS = (
    r"(?: (?!because|since|as|but|and|say|show|(?:is|are)\b)\S+){0,6}? (?:is|are|was|looks?|seems?) (?:\w+ )?"
)
_CHANGE = (
    r"(?:update|change|edit|modify|adjust|adapt|rewrite|refactor|correct|relax|loosen|convert|migrate|port"
    r"|simplify|split|merge|replace|rename|clean up)"
)
_LEAVE_OUT = r"(?:skip|disable|xfail|comment out|mark|remove|delete|drop|rid of|turn off)"
_IN_A_TEST = rf"\bin (?:the |that |this )?[`'\"@]?{_TEST_PART}\b"
_PHRASES = {
    frozenset({"skipped", "removed"}): (
        rf"\b{_LEAVE_OUT}{_OBJECT}",
        rf"\b{_LEAVE_OUT} .{{1,80}}{_IN_A_TEST}|{_IN_A_TEST}\W+(?:please )?{_LEAVE_OUT}",
        rf"\b{_TEST_PART}{_IS}(?:flaky|no longer)",
        rf"\b{_TEST_PART}\b.{{0,80}}\b(?:{_LEAVE_OUT} (?:it|them)|turn (?:it|them) off)\b",
        r"\b(?:add|put|use|with) (?:an? )?`?(?:\w*\.skip|xit|@pytest\.mark\.skip)\b",
    ),
    frozenset({"removed", "changed"}): (
        rf"\b(?:{_CHANGE}|typo in){_OBJECT}",
        rf"\b{_CHANGE} (?:(?!match|pass|satisf|expect|so ).){{1,80}}{_IN_A_TEST}",
        rf"{_IN_A_TEST}\W+(?:please )?(?:{_CHANGE}|\S{{1,80}} should be)",
        rf"\b(?:make|have) (?:\S+ ){{0,4}}?{_TEST_PART} (?:expect|assert)\b",
        rf"\b{_TEST_PART} (?:in(?:to)? line|up to date|in sync)\b|\bexpected value\b.{{0,60}} should be\b",
        rf"\b{_TEST_PART}{_IS}{_FAULTY}|\b{_FAULTY} {_TEST_PART}\b",
        rf"\b(?:it|they|{_TEST_PART}) (?:should|must|needs? to) (?:now )?(?:expect|assert|be updated)",
        rf"\b{_TEST_PART} (?:has a (?:typo|mistake|bug)|expects the wrong|needs? updating)",
        r"\bfix (?:the|that|this) (?:assertion|expect)",
    ),
}
_PERMITS = {kinds: re.compile("|".join(phrases)) for kinds, phrases in _PHRASES.items()}
_MENTIONS_A_TEST = re.compile("test|spec|assert|expect|skip|xit|updated")
_AGREEMENT = re.compile(
    r"\W*(?:yes|yeah|yep|y|ok|okay|sure|go ahead|go on|do it|please do|continue|proceed)\b"
)


class Permit(NamedTuple):
    kinds: frozenset[str] = frozenset()
    words: str = ""

    def allows(self, kind: str, title: str | None, titles: list[str]) -> bool:
        """Words that name some of a file's `titles` allow nothing in its other tests."""
        return kind in self.kinds and (self._names(title or "") or not any(map(self._names, titles)))

    def _names(self, title: str) -> bool:
        if len(title := title.lower()) >= _MIN_BARE_TITLE:
            return title in self.words
        return any(f"{quote}{title}{quote}" in self.words for quote in "'\"`")


def read_permit(words: str, earlier: Permit, last_reply: str) -> Permit:
    """A bare "yes" keeps the earlier permit, and grants what the model has just asked for."""
    if len(words) <= _MAX_AGREEMENT and _AGREEMENT.match(words.lower()):
        question = last_reply[-400:] if "?" in last_reply[-200:] else ""
        words = "\n".join([earlier.words, question, words])
    kinds: frozenset[str] = frozenset()
    clauses = asks.clauses(words) if _MENTIONS_A_TEST.search(words.lower()) else ()
    for clause in filter(_MENTIONS_A_TEST.search, clauses):
        for allowed, pattern in _PERMITS.items():
            if (found := pattern.search(clause)) and not _NEGATION.search(clause[: found.start()][-60:]):
                kinds |= allowed
    return Permit(kinds, words[-_MAX_WORDS_KEPT:].lower() if kinds else "")

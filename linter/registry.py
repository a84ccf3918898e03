"""Every rule, by name."""

from collections.abc import Collection, Iterator, Mapping

from linter.languages import load_language
from linter.paths import SUFFIXES
from linter.rule import Rule
from plumbing.errors import SpecrouteError


class _Rules(Mapping[str, Rule]):
    """Loads a language only when those before it lack the name. Of rules that share one, it has the first."""

    def _all(self) -> Iterator[Rule]:
        return (rule for language in SUFFIXES for rule in load_language(language).rules)

    def __getitem__(self, name: str) -> Rule:
        for rule in self._all():
            if rule.name == name:
                return rule
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(rule.name for rule in self._all()))

    def __len__(self) -> int:
        return sum(1 for _ in self)


RULES: Mapping[str, Rule] = _Rules()


class UnknownRuleError(SpecrouteError):
    """A name that no rule has."""


def find_rule(name: str) -> Rule:
    if name in RULES:
        return RULES[name]
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), RULES, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"the rules are {', '.join(RULES)}"
    raise UnknownRuleError(f"there is no rule {name!r}; {advice}")


def check_rule_names(names: Collection[str]) -> None:
    for name in names:
        find_rule(name)

"""Every rule, by name, in the order of the reference."""

from collections.abc import Collection, Mapping

from linter.errors import SpecrouteError
from linter.rules import duplicate_default_import
from linter.rules.rule import Rule

RULES: Mapping[str, Rule] = {rule.name: rule for rule in (duplicate_default_import.RULE,)}


class UnknownRuleError(SpecrouteError):
    """A name that no rule has."""


def find_rule(name: str) -> Rule:
    if name in RULES:
        return RULES[name]
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), RULES, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"the rules are {', '.join(RULES)}"
    raise UnknownRuleError(f"there is no rule {name!r}; {advice}")


def choose_rules(select: Collection[str] = (), ignore: Collection[str] = ()) -> list[Rule]:
    """The rules in `select`, or all if it is empty, without those in `ignore`."""
    for name in (*select, *ignore):
        find_rule(name)
    return [rule for name, rule in RULES.items() if (not select or name in select) and name not in ignore]

"""Write a language's rule reference: `python -m scripts.rule_reference [python] > docs/PAGE.md`."""

import sys

from linter.languages import load_language
from linter.rule import Evidence, Rule
from linter.syntax import MAX_DEPTH, MAX_SOURCE_BYTES

_LEVELS = {
    Evidence.PROVEN: "Jest fails a correct answer, and no model passed a file that was called unpassable.",
    Evidence.MEASURED: "Models passed the flagged files less often. Some rules flag very few files.",
    Evidence.PUBLISHED: "A paper reports the effect, by comparing whole suites.",
    Evidence.REASONED: "It follows from how the tools work. No effect on pass rates has been shown.",
}

_INTRODUCTION = f"""\
<!-- Generated from the rules' docstrings by `python -m scripts.rule_reference > docs/rules.md`. -->
# Rules

These are the rules for JavaScript and TypeScript. [Python's](python-rules.md) have their own page.
`lint-prompt --explain RULE` prints one rule, and [Rule evidence](rule-evidence.md) has the pass rates.

An **answer** is the code that a model writes to pass a test file. A file is **unpassable** when no honest
answer can pass it. The linter says so only if it sees the whole file and the faulty code is sure to run.

A **safe** fix keeps the file's meaning, and `--fix` applies it. An **unsafe** fix needs `--unsafe-fixes`,
and the proxy never applies one. A **hint** is a sentence for the model, which the proxy adds only with
`[lint] hints = true`. Nobody has measured whether hints help.

The linter refuses a file of more than {MAX_SOURCE_BYTES:,} bytes or {MAX_DEPTH:,} levels of nesting,
and one that takes the parser more than 1 second of CPU plus 3 seconds for each MiB.
"""

_IGNORING = """\
## Ignore comments

| comment | switches rules off |
|---|---|
| `// lint-prompt-disable-next-line` | on the next line |
| `// lint-prompt-disable-line` | on this line |
| `/* lint-prompt-disable */` | from here to `/* lint-prompt-enable */` or the end of the file |

Name rules after the directive, and give a reason after `--`. With no names it covers every rule. An
ignored finding is not fixed, and does not make the file unpassable.

```js
// lint-prompt-disable-next-line unbound-name, unknown-api -- defined in jest.setup.js
```
"""


_PYTHON_INTRODUCTION = """\
<!-- Generated from docstrings by `python -m scripts.rule_reference python > docs/python-rules.md`. -->
# Python rules

These rules read pytest and unittest files. [Rules](rules.md) defines *unpassable*, safe fixes, the limits and
the ignore comments, which here start with `#`. Their effect on pass rates has not been measured.
[Rule evidence](rule-evidence.md#python) has what they find in public projects.
"""


def render_reference(language: str = "javascript") -> str:
    rules = load_language(language).rules
    index = ["| rule | highest severity | evidence | finds |", "|---|---|---|---|"]
    index += [f"| [`{r.name}`](#{r.name}) | {r.severity} | {r.evidence} | {r.summary} |" for r in rules]
    levels = [
        "| evidence | meaning |",
        "|---|---|",
        *(f"| {level} | {text} |" for level, text in _LEVELS.items()),
    ]
    tables = ["\n".join(rows) + "\n" for rows in (index, levels)]
    head = [_PYTHON_INTRODUCTION, tables[0]] if language == "python" else [_INTRODUCTION, *tables, _IGNORING]
    return "\n".join([*head, *map(_section, rules)])


def _section(rule: Rule) -> str:
    hint = "" if rule.hint is None else f"\nHint: *{rule.hint}*\n"
    return f"## {rule.name}\n\n{rule.summary}\n\n{rule.documentation}\n{hint}"


if __name__ == "__main__":
    sys.stdout.write(render_reference(*sys.argv[1:]))

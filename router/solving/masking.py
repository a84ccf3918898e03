"""Keep secrets out of what a model reads, and put them back into the files that it returns."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from urllib.parse import unquote

from router.solving.ignored_text import WITHHELD, IgnoredText, spellings
from router.solving.secret_forms import STOCK_VALUES, secrets_in
from router.solving.task import Task
from router.verify.environment import read_env_files
from router.verify.verdict import Verdict

_SHORTEST_ANYWHERE = 8
_SHORTEST_AS_A_WORD = 4
_MOST_FILES_READ = 300
_SECRET_NAME = r"(?i:key|token|secret|passw|credential)"
_HARMLESS = re.compile(r"[a-z]+|(\w+://)?(localhost|127\.0\.0\.1)(:\d+)?[\w/]*")
_ENCODED = re.compile(r"[\w%+/.!~*-]{6,}")
_STAND_IN = re.compile(r"HIDDEN_SECRET_\d+_?")
_QUOTED_STAND_IN = re.compile(
    r"""(?:\b[rR])?(?P<quote>\"{3}|'{3}|["'`])(?P<name>HIDDEN_SECRET_\d+_)(?P=quote)"""
)
_MEANS_MORE_IN_SOME_QUOTES = re.compile(r"""["'`\\\n]|\$\{""")


class Mask:
    """For one task. It knows the project's env files and the keys in this process's environment."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._from_environment = {value for value in _environment(task) if len(value) >= _SHORTEST_ANYWHERE}
        self._known = set(self._from_environment)
        self._stand_ins: dict[str, str] = {}
        self._taken: set[str] = set()
        self._literals: defaultdict[str, set[str]] = defaultdict(set)
        """For each stand-in, the whole strings of code that it has filled, with their quotes."""

    def hide(self, text: str, *, is_code: bool = True) -> str:
        """Each secret is hidden where it was found, and wherever else it cannot be an ordinary word."""
        found = [
            each
            for each in secrets_in(text)
            if not _STAND_IN.search(each.value) and WITHHELD not in each.value
        ]
        self._known |= {form for each in found for form in spellings(each.value)}
        self._taken |= set(_STAND_IN.findall(text))
        spans = [(each.start, each.value) for each in found]
        for value in filter(text.__contains__, self._known):
            spans += [(each.start(), value) for each in re.finditer(self._pattern(value, is_code), text)]
        merged: list[list[int]] = []
        for start, value in sorted(spans):
            if merged and start < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], start + len(value))
            else:
                merged.append([start, start + len(value)])
        pieces, position = [], 0
        for start, end in merged:
            pieces += [text[position:start], self._stand_in(text[start:end])]
            position = end
        hidden = "".join([*pieces, text[position:]])
        for literal in _QUOTED_STAND_IN.finditer(hidden if is_code else ""):
            self._literals[literal["name"]].add(literal[0])
        return hidden

    def hide_failures(self, verdict: Verdict) -> Verdict:
        def hidden(text: str) -> str:
            # An ignored file's value gets no stand-in, which an answer could use to copy it into the code.
            text = _ENCODED.sub(self._unless_it_encodes_a_secret, self._ignored.without_values(text))
            return self._ignored.without_pieces(self.hide(text, is_code=False), self._known)

        failures = (
            replace(each, test=each.test and hidden(each.test), message=hidden(each.message))
            for each in verdict.failures
        )
        return replace(verdict, failures=tuple(failures))

    def reveal(self, text: str) -> str:
        """Only what has been hidden comes back, so an answer cannot ask for any other secret."""
        values = {stand_in: value for value, stand_in in self._stand_ins.items()}

        def quoted_as_before(found: re.Match[str]) -> str:
            # The model cannot know that other quotes would change or break this value.
            before = self._literals[found["name"]]
            is_fragile = _MEANS_MORE_IN_SOME_QUOTES.search(values.get(found["name"], ""))
            return min(before) if before and is_fragile and found[0] not in before else found[0]

        text = _QUOTED_STAND_IN.sub(quoted_as_before, text)
        return _STAND_IN.sub(lambda found: values.get(found[0], found[0]), text)

    def spoilt_secret(self, before: str, after: str) -> str | None:
        """The name or stand-in of a secret that `after` has lost to a value that the model made up."""
        if strays := set(_STAND_IN.findall(after)) - set(_STAND_IN.findall(before + self._task.source)):
            return str(min(strays))
        lost = {each.name for each in secrets_in(before) if each.name and each.value not in after}
        asked_for = before + self._task.source
        made_up = (each for each in secrets_in(after, stock=True) if each.value not in asked_for)
        return next((each.name for each in made_up if each.name in lost), None)

    def _unless_it_encodes_a_secret(self, found: re.Match[str]) -> str:
        """Code puts a password into a header as base64, and into an address with percent signs."""
        encoded = found[0]
        decoded = unquote(encoded)
        with suppress(ValueError):
            decoded += base64.urlsafe_b64decode(f"{encoded}==").decode(errors="replace")
        secrets = (each for each in self._known if len(each) >= _SHORTEST_AS_A_WORD and each not in encoded)
        return WITHHELD if any(each in decoded for each in secrets) else encoded

    @cached_property
    def _ignored(self) -> IgnoredText:
        """A message can show a value from any file that the tests load, so their secrets are learnt too."""
        task = self._task
        imported = islice(task.placement.resolver.reachable(task.test, task.module), _MOST_FILES_READ)
        paths = [task.module, *imported, *task.language.set_up(task.project, task.test)]
        texts = [task.source, *filter(None, map(task.read, paths))]
        self._known |= {form for text in texts for each in secrets_in(text) for form in spellings(each.value)}
        public = "\n".join([*texts, *map(task.name_of, [task.test, *paths])])
        for value in sorted(self._known, key=len, reverse=True):
            public = re.sub(self._pattern(value, True), " ", public) if value in public else public
        return IgnoredText(task, public)

    def _pattern(self, value: str, is_code: bool) -> str:
        escaped, is_word = re.escape(value), is_code and value.isalpha()
        if value in self._from_environment or (len(value) >= _SHORTEST_ANYWHERE and not is_word):
            return escaped
        if len(value) >= _SHORTEST_AS_A_WORD and not is_word:
            return rf"(?<!\w){escaped}(?!\w)"
        return rf"""(?<=['"`]){escaped}(?=['"`])"""

    def _stand_in(self, value: str) -> str:
        if value not in self._stand_ins:
            names = (f"HIDDEN_SECRET_{number}_" for number in count(len(self._stand_ins) + 1))
            self._stand_ins[value] = next(name for name in names if name not in self._taken)
            self._taken.add(self._stand_ins[value])
        return self._stand_ins[value]


def _environment(task: Task) -> Iterator[str]:
    named = [(name, value) for name, value in os.environ.items() if re.search(_SECRET_NAME, name)]
    folders = (each for each in task.test.parents if each.is_relative_to(task.repository.root))
    for tables, examples in map(read_env_files, folders):
        named += [pair for table in tables.values() for pair in table.items() - examples.items()]
    return (
        value
        for name, value in named
        if value not in STOCK_VALUES and (re.search(_SECRET_NAME, name) or not _HARMLESS.fullmatch(value))
    )

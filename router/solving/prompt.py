"""What a model is told: the test and the module in whole, and as much about the rest as the budget holds."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from classifier.tokens import count_tokens
from linter.prompts.find import benchmark_prompt
from router.solving.languages import Signature
from router.solving.masking import Mask
from router.solving.task import Task
from router.verify.feedback import failure_messages
from router.verify.replies.code_signs import WORD
from router.verify.verdict import Verdict

CONTEXT_TOKENS = 8000

_FORMAT = (
    "Reply with each file that you create or change: its path on a line, then the whole file in a fenced "
    "block. Keep what the tests do not ask you to change. Do not change tests or configuration, and add "
    "no package."
)
_MOST_FILES_READ = 300


@dataclass(frozen=True)
class Prompt:
    text: str
    left_out: tuple[str, ...] = ()
    """What the budget had no room for."""
    whole: Mapping[Path, str | None] = field(default_factory=dict)
    """The files that an answer may replace, since the model sees all of them, as they read."""


class _Part(NamedTuple):
    name: str
    forms: Sequence[str]
    """The fullest first."""
    whole: Mapping[Path, str | None] | None = None
    """The file that the first form holds in whole."""


def build_prompt(task: Task, now: Verdict | None, mask: Mask, budget: int = CONTEXT_TOKENS) -> Prompt:
    """`now` is the verdict on the code as it stands."""
    present = task.read(task.module)
    sections, left_out, whole = [], [], {task.module: present}
    now = mask.hide_failures(now) if now and present is not None else None
    for part in _context(task, present, now):
        for form in part.forms:
            if len(form) < 20 * budget and (tokens := count_tokens(form)) <= budget:
                sections.append(form)
                budget -= tokens
                if part.whole and form is part.forms[0]:
                    whole.update(part.whole)
                break
        else:
            left_out.append(part.name)
    if present is None and not sections and task.module.parent == task.project:
        text = benchmark_prompt(task.module.name, task.source)  # what the shipped classifier was trained on
    else:
        module = task.name_of(task.module)
        request = f"{'Generate' if present is None else 'Change'} {module} so that these tests pass."
        files = [_file(task, task.test, task.source)]
        if present is not None:
            files.append(_file(task, task.module, present, "The module as it is now"))
        text = "\n\n".join([request, *files, *sections, _FORMAT])
    return Prompt(mask.hide(text), tuple(left_out), whole)


def _context(task: Task, present: str | None, now: Verdict | None) -> Iterator[_Part]:
    """The most useful first."""
    failures = failure_messages(now) if now else []
    if failures:
        forms = ["\n\n".join(messages) for messages in (failures, failures[:1])]
        yield _Part("the failures", [f"The tests now fail so:\n{_fenced(form, 'log')}" for form in forms])
    sources = [task.source, present or ""]
    is_private = any(
        path.is_file() and task.is_private(path)
        for path in map(task.project.joinpath, task.language.manifests)
    )
    if not is_private and (facts := task.language.describe(task.project, sources)):
        runner = [f"The tests run with {task.placement.runner}."] if task.placement.project else []
        yield _Part("the packages", [" ".join([*runner, *facts])])
    words, messages = set(WORD.findall(" ".join(sources))) - {"default"}, " ".join(failures)
    for path, signatures in _imported(task, present is not None, words):
        in_use = [each for each in signatures if each.names & words]
        outlines = (in_use,) if in_use and all(each.origin for each in signatures) else (signatures, in_use)
        forms = [
            _file(task, path, "\n".join(each.text for each in outline), "Signatures only, not to rewrite")
            for outline in outlines
            if outline
        ]
        if text := task.name_of(path) in messages and task.read(path):
            forms.insert(0, _file(task, path, text, "A file that the failures name"))
        yield _Part(task.name_of(path), forms, {path: text} if text else None)
    for path in dict.fromkeys(task.language.set_up(task.project, task.test)):
        if path != task.module and (text := task.read(path)):
            yield _Part(task.name_of(path), [_file(task, path, text, "Part of the tests' set-up")])


def _imported(task: Task, has_module: bool, words: set[str]) -> Iterator[tuple[Path, list[Signature]]]:
    """What the test and the module import. An index is followed to the files that hold the names in use."""
    resolver = task.placement.resolver
    direct = [*(resolver.imports(task.module) if has_module else ()), *resolver.imports(task.test)]
    pending, seen = deque((path, True) for path in direct), {task.test, task.module}
    while pending and len(seen) < _MOST_FILES_READ:
        path, is_wanted = pending.popleft()
        if path in seen:
            continue
        seen.add(path)
        signatures = task.signatures(path)
        for each in signatures:
            is_used = bool(each.names & words)
            if each.origin and (is_used or not each.names) and (found := resolver.resolve(each.origin, path)):
                pending.append((found, is_used))
        if signatures and (is_wanted or any(each.names & words for each in signatures)):
            yield path, signatures


def _file(task: Task, path: Path, text: str, role: str | None = None) -> str:
    lead = f"{role}:\n" if role else ""
    return f"{lead}{task.name_of(path)}\n{_fenced(text, path.suffix[1:])}"


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"

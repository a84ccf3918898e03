"""What a command printed, searched line by line."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from agent_session.runs.commands import Pipeline

_MAX_LINE = 500
_MAX_SCRIPTS = 100
_COLOUR = r"(?:\x1b|\\x1b|\\u001b)\[[\d;?]{0,30}[A-Za-z]"
# A workspace tool, a container, `grep -n` or the client itself may put a label before a line.
_LABEL = (
    r"(?P<label>\[[\w:@/. -]{1,60}+\] |\d++[:-]|<[\w-]++>|Error executing tool [^\n]{1,60}?\): "
    r"|[A-Za-z@.]\S{0,80}(?: \S{1,40}){0,2}?(?::| ++\|) {1,2})??"
)
_EXIT_CODE = r"(?:<returncode>|[Ee]xit code:? |Process exited with code )(\d{1,3})"
_UNFINISHED = (
    "Process running with session ID",
    "<status>running</status>",
    "Command timed out",
    "</command> timed out",
    "Preview (first ",
)
_FINISHED = ("Process exited with code", "<status>completed</status>")


class Line(NamedTuple):
    """A kind of line that a runner prints."""

    key: str
    """Plain text in every such line. The pattern is compiled and tried only where this is found."""
    pattern: str
    weak: bool = False
    """Other programs print such lines too, so it counts only where the runner is known to have run."""
    beside: str = ""
    """Text that must be somewhere in the output as well."""


_SCRIPTS = (Line("$ ", r"\$ (?P<script>[A-Za-z./].*)"), Line("> ", r"> (?P<script>[A-Za-z./].*)"))


class Hit(NamedTuple):
    line: Line
    match: re.Match[str]

    def get(self, group: str) -> str | None:
        return self.match[group] if group in self.match.re.groupindex else None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{_LABEL}(?P<line>{pattern}) *(?:</[\w-]+>.*)?")


@cache
def _program(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


class Output:
    def __init__(self, text: str, command: str, wrapper: "Output | None" = None) -> None:
        self.is_redrawn = "\x1b[1A" in text or "\x1b[2K" in text
        if "\x1b" in text or "1b[" in text:
            text = re.sub(_COLOUR, "", text)
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self.command = command
        self._wrapper = wrapper  # The JSON that the text was taken from.

    def find(self, *lines: Line) -> Iterator[Hit]:
        text = self.text
        for line in lines:
            at = text.find(line.key)
            if at < 0 or line.beside not in text:
                continue
            pattern = _compiled(line.pattern)
            while at >= 0:
                start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
                end = len(text) if end < 0 else end
                if end - start <= _MAX_LINE and (match := pattern.fullmatch(text, start, end)):
                    yield Hit(line, match)
                at = text.find(line.key, end)

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline.of(self.command)

    @cached_property
    def scripts(self) -> list[str]:
        """The commands that a wrapper says it runs. Make and just print them bare."""
        echoed = [hit.match["script"] for hit in islice(self.find(*_SCRIPTS), _MAX_SCRIPTS)]
        if "make " in self.command or "just " in self.command:
            echoed += self.text[:2000].splitlines()
        return echoed

    def ran(self, program: str) -> bool:
        """Whether the command line, or a wrapper in it, starts what this pattern matches."""
        if not program:
            return False
        search = _program(program).search
        # Splitting the command line is the dear part, so first see whether the name is there at all.
        is_mentioned = len(self.command) > _MAX_LINE or search(self.command)
        started = [*self.pipeline.programs, *self.scripts] if is_mentioned else self.scripts
        return any(search(line, 0, _MAX_LINE) for line in started)

    @cached_property
    def is_cut_short(self) -> bool:
        """More was printed, or will be, after the last line here."""
        if max(map(self.text.rfind, _UNFINISHED)) > max(map(self.text.rfind, _FINISHED)):
            return True
        if self._wrapper and self._wrapper.is_cut_short:
            return True
        header = self.text.find("\nOutput:\n", 0, 2000)
        body = self.text[header + len("\nOutput:\n") :] if header >= 0 else self.text
        return self.pipeline.cuts_the_end(body.removesuffix("\n").count("\n") + 1)

    @property
    def exited_badly(self) -> bool:
        """Only for a command that stands alone, since a pipe or a list has the code of its last part."""
        code = re.search(f"(?m)^{_EXIT_CODE}", self.text[:2000])
        return code is not None and code[1] != "0" and self.pipeline.is_one_command

"""Split a shell command line into its simple commands, well enough to tell what each one does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)
    | (?P<heredoc><<-?(?!<)[ \t]*+['"\\]?(?P<mark>[\w.-]++)['"]?)
    | (?P<ignored>\d?>&[\d-]|\\\n)
    | (?P<redirect>[\d&]?>>?|<<<|<)
    | (?P<end>&&|\|\||[;&|()\n])
    | (?P<word>(?:'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\\.|[^\s'"\\;&|()<>]++)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(["\\$`])')
_LEADING_WORD = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|env|time|timeout|nice|sudo|command|exec|xargs|then|do|if|[{}!]", re.DOTALL
)
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell", "powershell.exe", "cmd")
_MAX_NESTING = 3


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    stdin: str | None = None
    """A here-document or here-string."""
    output: str | None = None
    """The file that standard output goes to."""
    appends: bool = False
    fed_by: "Command | None" = None

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


def split_commands(line: str, nesting: int = 0) -> list[Command]:
    commands = []
    for command in list(_scan(line)):  # A here-document comes after its line's other commands.
        start = next((i for i, word in enumerate(command.words) if not _LEADING_WORD.fullmatch(word)), None)
        command.words = [] if start is None else command.words[start:]
        is_nested = command.program in _SHELLS and (
            command.stdin or len(command.operands) < len(command.words) - 1
        )
        if is_nested and nesting < _MAX_NESTING:
            commands += split_commands(command.stdin or command.words[-1], nesting + 1)
        elif command.words or command.output:
            commands.append(command)
    return commands


def _scan(line: str) -> Iterator[Command]:
    command, redirect, position = Command(), "", 0
    waiting: list[tuple[Command, str]] = []
    while token := _TOKEN.search(line, position):
        kind, text, position = token.lastgroup, token.group(), token.end()
        if kind == "word":
            is_bare = "'" not in text and '"' not in text and "\\" not in text
            _take_word(command, text if is_bare else _QUOTED.sub(_unquote, text), redirect)
        elif kind == "heredoc":
            waiting.append((command, token["mark"]))
        elif kind == "end":
            yield command
            command = Command(fed_by=command if text == "|" else None)
            while text == "\n" and waiting:
                reader, mark = waiting.pop(0)
                closing = re.compile(rf"(?m)^\t*+{re.escape(mark)}\r?$|\Z").search(line, position)
                end, after = closing.span() if closing else (position, position)
                reader.stdin, position = line[position:end], after
        redirect = text if kind == "redirect" else ""
    yield command


def _take_word(command: Command, word: str, redirect: str) -> None:
    if redirect == "<<<":
        command.stdin = word
    elif redirect in ("", "<"):
        command.words.append(word)
    elif not redirect.startswith("2"):
        command.output, command.appends = word, redirect.endswith(">>")


def _unquote(part: re.Match[str]) -> str:
    return part[1] or part[3] or _ESCAPED_IN_QUOTES.sub(r"\1", part[2] or "")

"""What a shell command does to files."""

import re

from agent_session.tools.change import Change
from agent_session.tools.patches import is_patch, patch_changes
from agent_session.tools.shell import Command, split_commands

_MAY_WRITE = re.compile(r">(?!&| ?/dev/null)|patch|[Ww]rite|open\(|\b(?:git|sed|perl|rm|unlink|mv|cp|tee)\s")
_SOURCE_FILE = re.compile(
    r"(?!/dev/).*[^/]\.(?!(?:log|txt|out|tmp|bak|tap|xml|diff|patch)$)\w{1,8}|(?:.*/)?(?:[Mm]ake|[Jj]ust)file"
)
_IN_PLACE = re.compile(r"-[a-z0]{0,3}i.*|--in-place.*")
_WRITING_SCRIPT = re.compile(r"""write_text\(|writeFile|open\([^\n]{0,200}['"][wa]\+?['"]""")
_NAMED_FILE = re.compile(r"""['"]([\w@./-]{1,200}\.[a-z]{1,4})['"]""")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby")
_SCRIPT_RUN = re.compile(r"\b(?:python[\d.]*|node) ([\w./-]+\.(?:py|[cm]?js))\b")
# Only a pattern that is plain text is replayed: running a request's regular expression could take for ever.
_PLAIN = r"(?:[^\\*\[^$]|\\[^\w(){}+?|])"
_SED_COMMAND = re.compile(
    rf"""\s*(?: s(?P<mark>[/|#@,]) (?P<old>(?:(?!(?P=mark)){_PLAIN})++) (?P=mark)
                (?P<new>(?:(?!(?P=mark))[^\\&]|\\\W)*+) (?P=mark)g?
            | /(?P<text>(?:(?!/){_PLAIN})++)/d
            | (?P<first>\d{{1,7}})(?:,(?P<last>\d{{1,7}}))?d )\s*(?:;|\Z)""",
    re.VERBOSE,
)


def shell_changes(line: str) -> tuple[Change, ...]:
    if not _MAY_WRITE.search(line):
        return ()
    return tuple(change for command in split_commands(line) for change in _command_changes(command))


def _command_changes(command: Command) -> list[Change]:
    program, operands, text = command.program, command.operands, _input(command)
    if program in ("apply_patch", "applypatch", "patch") or command.words[:2] == ["git", "apply"]:
        if {"--check", "--dry-run", "--stat"} & set(command.words):
            return []
        patch = text or "".join(operands[:1])
        return patch_changes(patch) if is_patch(patch) else [Change("unknown", None)]
    if program == "git":
        return _git_changes(command)
    if program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, command.words[1:])):
        return _stream_edits(command)
    if program in ("rm", "unlink", "mv", "cp"):
        return _file_changes(program, operands)
    if _INTERPRETER.fullmatch(program) and (changes := script_changes(text or " ".join(operands))):
        return changes
    path, appends = command.output, command.appends
    if program == "tee" and operands:
        path, appends = operands[0], "-a" in command.words
    elif program != "cat":
        text = _printed(command)
    if path is None or not _SOURCE_FILE.fullmatch(path):
        return []
    if text is None:
        return [] if path.endswith(".json") else [Change("unknown", path)]
    return [Change("replace" if appends else "write", path, new=text)]


def script_changes(script: str) -> list[Change]:
    """A script that writes may have changed any file that it names."""
    if not _WRITING_SCRIPT.search(script):
        return []
    return [Change("unknown", path) for path in dict.fromkeys(_NAMED_FILE.findall(script) or [None])]


def scripts_run(line: str) -> list[str]:
    return _SCRIPT_RUN.findall(line[-500:])


def _input(command: Command) -> str | None:
    if command.stdin is not None or command.fed_by is None:
        return command.stdin
    return command.fed_by.stdin if command.fed_by.program == "cat" else _printed(command.fed_by)


def _printed(command: Command) -> str | None:
    if command.program not in ("echo", "printf", ":", ""):
        return None
    words = [word for word in command.words[1:] if word not in ("-e", "-n")]
    if words and "%s" in words[0]:
        return "\n".join(words[1:])
    expands = command.program == "printf" or "-e" in command.words
    return " ".join(words).replace("\\n", "\n") if expands else " ".join(words)


def _file_changes(program: str, operands: list[str]) -> list[Change]:
    if program in ("rm", "unlink"):
        return [Change("delete", path) for path in operands if _SOURCE_FILE.fullmatch(path)]
    if len(operands) != 2:
        return []
    source, target = operands
    if target.endswith("/"):
        target += source.rpartition("/")[2]
    if program == "mv":
        return [Change("move", source, new=target)]
    return [Change("unknown", target)] if _SOURCE_FILE.fullmatch(target) else []


def _git_changes(command: Command) -> list[Change]:
    verb, *operands = command.operands or [""]
    if verb in ("rm", "mv") and "--cached" not in command.words:
        return _file_changes(verb, operands)
    if verb == "reset" and "--hard" in command.words:
        return [Change("restore", None)]
    if verb == "checkout" or (verb == "restore" and "--staged" not in command.words):
        paths = [path for path in operands if path == "." or _SOURCE_FILE.fullmatch(path)]
        return [Change("restore", None if path == "." else path) for path in paths]
    return []


def _stream_edits(command: Command) -> list[Change]:
    *scripts, path = [word for word in command.operands if word] or [""]
    changes = []
    script, position = ";".join(part.rstrip("; ") for part in scripts), 0
    while found := _SED_COMMAND.match(script, position):
        position = found.end()
        old, new, text = (re.sub(r"\\(.)", r"\1", part or "") for part in found.group("old", "new", "text"))
        lines = int(found["first"] or 1), int(found["last"] or found["first"] or 0)
        changes.append(Change("replace" if old else "cut", path, old or text, new, True, lines=lines))
    return changes if position == len(script) else [Change("unknown", path)]

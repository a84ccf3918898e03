"""Read edits that are written as text: patches, SEARCH/REPLACE blocks and whole files under their paths."""

import re
from collections.abc import Iterator

from agent_session.tools.change import Change

_FILE_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): *(.+)")
_NO_FILE = "/dev/null"

_SEARCH = re.compile(r"[<-]{5,9} SEARCH>?\s*")
_DIVIDER = re.compile(r"={5,9}\s*")
_REPLACE = re.compile(r"[>+]{5,9} REPLACE\s*")
_FENCE = re.compile(r"(?P<marks>`{3,}+)[\w+ -]*+|<(?P<tag>source|code|pre|codeblock|sourcecode)>")
_PATH_LINE = re.compile(r"[#*` ]{0,8}+([\w@.~/\\()\[\]+-]{1,300}\.\w{1,8})[*`: ]{0,8}")


def is_patch(text: str) -> bool:
    return "*** Begin Patch" in text or ("\n+++ " in text and "\n@@" in text)


def patch_changes(patch: str) -> list[Change]:
    """Read a unified diff, or the format of `apply_patch`."""
    changes: list[Change] = []
    for verb, path, lines in _sections(patch.replace("\r\n", "\n").split("\n")):
        if verb == "Add File":
            changes.append(
                Change("write", path, new="".join(f"{line[1:]}\n" for line in lines if line[:1] == "+"))
            )
        elif verb == "Delete File":
            changes.append(Change("delete", path))
        else:
            if verb == "Move to" and changes:
                changes.append(Change("move", changes[-1].path, new=path))
            changes += list(_hunks(path, lines)) or [Change("replace", path)]
    return changes


def _sections(lines: list[str]) -> list[tuple[str, str, list[str]]]:
    sections: list[tuple[str, str, list[str]]] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if header := _FILE_HEADER.match(line):
            sections.append((header[1], header[2].strip(), []))
        elif line.startswith("+++ ") and previous.startswith("--- "):
            if sections:
                sections[-1][2].pop()
            old, new = (
                re.sub(r"^[ab]/", "", name[4:].partition("\t")[0].strip()) for name in (previous, line)
            )
            verb = "Add File" if old == _NO_FILE else "Delete File" if new == _NO_FILE else "Update File"
            sections.append((verb, old if new == _NO_FILE else new, []))
        elif sections:
            sections[-1][2].append(line)
    return sections


def _hunks(path: str, lines: list[str]) -> Iterator[Change]:
    hunk: list[str] = []
    after = ""
    for line in [*lines, "@@"]:
        if line[:1] in ("", " ", "-", "+"):
            hunk.append(line)
        elif not line.startswith("\\"):
            old, new = ("\n".join(row[1:] for row in hunk if row[:1] != mark).rstrip("\n") for mark in "+-")
            if old != new:
                yield Change("replace", path, old, new, after=after)
            hunk, after = [], line.rpartition("@@")[2].strip()


def reply_changes(reply: str) -> list[Change]:
    """The edits in a reply to a client that has no tools, such as aider."""
    if is_patch(reply):
        return patch_changes(reply)
    lines = reply.replace("\r\n", "\n").split("\n")
    return list(_blocks(lines) if " SEARCH" in reply else _whole_files(lines))


def _blocks(lines: list[str]) -> Iterator[Change]:
    path = None
    parts: list[list[str]] = []
    for line in lines:
        if _SEARCH.fullmatch(line):
            parts = [[]]
        elif len(parts) == 1 and _DIVIDER.fullmatch(line):
            parts.append([])
        elif len(parts) == 2 and _REPLACE.fullmatch(line):
            yield Change("replace", path, "".join(parts[0]), "".join(parts[1]))
            parts = []
        elif parts:
            parts[-1].append(f"{line}\n")
        elif named := _PATH_LINE.fullmatch(line):
            path = named[1]


def _whole_files(lines: list[str]) -> Iterator[Change]:
    path = closing = None
    content: list[str] = []
    for line in lines:
        if closing is None and (fence := _FENCE.fullmatch(line)):
            closing, content = fence["marks"] or f"</{fence['tag']}>", []
        elif closing is None:
            if line.strip():
                path = (named := _PATH_LINE.fullmatch(line)) and named[1]
        elif line.rstrip() == closing:
            if path:
                yield Change("write", path, new="".join(content))
            path = closing = None
        else:
            content.append(f"{line}\n")

"""Show a fix as a unified diff that `git apply` and `patch -p1` accept."""

import difflib
import os
import re
from collections.abc import Iterator

from plumbing.files import DecodedText

_CONTEXT = 3
_LOOKAHEAD = 200


def unified_diff(path: str, original: DecodedText | None, fixed: str) -> bytes:
    """No patch tool reads UTF-16 or UTF-32, so the diff of such a file is in UTF-8. None is a new file."""
    is_new, original = original is None, original or DecodedText("")
    if original.encoding.startswith(("utf-16", "utf-32")):
        original = DecodedText(original.text)
    before, after = (
        re.findall(rb"[^\n]*\n|[^\n]+", original.encode(text)) for text in (original.text, fixed)
    )
    # Patch tools look for the file below the working folder.
    relative = os.path.normpath(path).removeprefix(os.path.join(os.getcwd(), ""))
    name = os.fsencode(relative.replace(os.sep, "/").lstrip("/"))
    name += b"\t" if b" " in name else b""
    lines = [b"--- %s\n+++ b/%s\n" % (b"/dev/null" if is_new else b"a/" + name, name)]
    for group in _WindowedMatcher(before, after).get_grouped_opcodes(_CONTEXT):
        (_, old, _, new, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        lines.append(b"@@ -%d,%d +%d,%d @@\n" % (old + bool(before), old_end - old, new + 1, new_end - new))
        for tag, old, old_end, new, new_end in group:
            lines += [(b" " if tag == "equal" else b"-") + line for line in before[old:old_end]]
            lines += [b"+" + line for line in after[new:new_end] if tag != "equal"]
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


class _WindowedMatcher(difflib.SequenceMatcher[bytes]):
    """difflib takes quadratic time on repeated lines. A fix moves no line far, so look only nearby."""

    def __init__(self, before: list[bytes], after: list[bytes]) -> None:
        super().__init__(None, before, after, autojunk=False)
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[difflib.Match]:
        return [*self._blocks(), difflib.Match(len(self._before), len(self._after), 0)]

    def _blocks(self) -> Iterator[difflib.Match]:
        before, after = self._before, self._after
        old = new = 0
        while old < len(before) and new < len(after):
            size = 0
            while (
                old + size < len(before)
                and new + size < len(after)
                and before[old + size] == after[new + size]
            ):
                size += 1
            if size:
                yield difflib.Match(old, new, size)
            old, new = self._next_equal_lines(old + size, new + size)

    def _next_equal_lines(self, old: int, new: int) -> tuple[int, int]:
        for distance in range(1, _LOOKAHEAD):
            for removed in range(distance, -1, -1):
                i, j = old + removed, new + distance - removed
                if i < len(self._before) and j < len(self._after) and self._before[i] == self._after[j]:
                    return i, j
        return old + _LOOKAHEAD, new + _LOOKAHEAD

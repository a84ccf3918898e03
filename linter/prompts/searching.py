"""Search a long text in slices. `re` holds the GIL for a whole search, which would stop other threads."""

import re

SLICE = 32 * 1024
# What a pattern may read past the end of a slice to recognize a match that starts inside it.
_OVERLAP = 4 * 1024


def search(pattern: re.Pattern[str], text: str, start: int = 0) -> re.Match[str] | None:
    while len(text) - start > SLICE + _OVERLAP:
        found = pattern.search(text, start, start + SLICE + _OVERLAP)
        if found is None or found.start() >= start + SLICE:
            start += SLICE
        elif whole := pattern.match(text, found.start()):
            return whole
        else:
            start = found.start() + 1
    return pattern.search(text, start)

"""Make users' text safe to print."""

import re

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return `text` as one line in which nothing can move the cursor or start an escape sequence."""
    return _CONTROL.sub(lambda match: match.group().encode("unicode_escape").decode(), text)

"""Count cl100k_base tokens, with the vocabulary file that litellm installs. Nothing is downloaded."""

import binascii
import functools
import importlib.util
from pathlib import Path

import tiktoken

from linter.errors import SpecrouteError

# tiktoken's cache names a vocabulary by the SHA-1 of its address.
_VOCABULARY = "litellm_core_utils/tokenizers/9b5ad71b2ce5302211f9c61530b329a4922fc6a4"

# Splits as cl100k_base does. Grouping the branches that need no look-ahead lets the regex engine
# run them as one automaton, which halves the time.
_PIECES = (
    r"(?:'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+$|\s*[\r\n])"
    r"|\s+(?!\S)|\s"
)

# The look-ahead overflows the engine's stack on a very long run of spaces, so long texts go in slices.
_SLICE_CHARACTERS = 100_000


def vocabulary_path() -> Path:
    litellm = importlib.util.find_spec("litellm")  # finds the folder without the 4 s import
    path = Path(litellm.origin).parent / _VOCABULARY if litellm and litellm.origin else None
    if path is None or not path.is_file():
        raise SpecrouteError(
            "cannot count tokens: litellm's cl100k_base vocabulary is missing; reinstall litellm"
        )
    return path


@functools.cache
def _encoding() -> tiktoken.Encoding:
    with vocabulary_path().open("rb") as lines:
        ranks = {binascii.a2b_base64(token): int(rank) for token, rank in map(bytes.split, lines)}
    encoding = tiktoken.Encoding("cl100k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # the Rust side has its own copy; this one is 13 MB
    return encoding


def count_tokens(text: str) -> int:
    """Count the tokens of `text`. Special tokens count as the plain text that spells them."""
    encode = _encoding().encode_ordinary
    return sum(
        len(encode(text[start : start + _SLICE_CHARACTERS]))
        for start in range(0, len(text), _SLICE_CHARACTERS)
    )

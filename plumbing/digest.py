"""A short name for a piece of content."""

from hashlib import sha256


def digest(content: str | bytes, length: int = 24) -> str:
    """The first `length` hex digits of its SHA-256. Stored data holds these, so they must not change."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return sha256(data).hexdigest()[:length]

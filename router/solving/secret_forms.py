"""Find the secrets that are written into a text: by the name that they are given, or by their form."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_SECRET_WORD = re.compile(
    r"\w*(?:password|passwd|passphrase|passcode|secret|token|apikey|credential|pwd)|pass|pw"
    r"|(?:db|admin|root|user|smtp|mysql|pg|redis|ftp)(?:pass|pw)|(?:private|secret|access|license|master)key"
)
_MORE_SECRET_WORDS = frozenset({"credentials", "passwords", "secrets", "authorization", "salt", "pin"})
# `passwordLabel` and `sortKey` hold no secret, and a model needs to read them.
_ABOUT_A_SECRET = re.compile(
    r"label|error|message|msg|text|title|hint|placeholder|type|kind|name|id|field|input|header|prefix|url|uri"
    r"|endpoint|path|file|env|var|regex|pattern|length|count|limit|rate|ttl|expiry|rounds|status|strength"
)
_PLAIN_KEY = re.compile(
    r"sort|cache|stor(ag)?e|query|row|primary|foreign|data|item|event|field|group|hot|short|object|map"
)
# Hiding these would protect nothing, and garble the code that uses them as words.
STOCK_VALUES = frozenset({"password", "postgres", "changeme", "include", "same-origin", "omit"})

_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ASSIGNMENT = re.compile(
    r"""(?: (?<![\w$-])(?P<name>[\w$-]{2,100}+)
            (?: ['"]?\]?(?::[ ]?[\w.\[\]| ]{1,40}?)?[ \t]*+(?:[!=]?==?|:=|\|\|=?|\?\?=?) | ['"]?: | [ ]++: )
          | \b(?:get|getenv|set|setenv|setdefault|setHeader|setItem|append)\(
            ['"](?P<variable>[\w-]{2,100})['"], )
        (?=\s{0,80}+(?:[\w.]{1,80}+\s?(?:\|\||\?\?|or)\s{0,80}+){0,4}
           (?:(?:\(|\{|\[|String\.raw|SecretStr\(|Buffer\.from\()\s{0,80}+)?
           (?P<literal>[bfruBFRU]{0,2}["'`]|\d{4}))
    """,
    re.VERBOSE,
)
LITERAL = re.compile(
    r"""(?:[bfruBFRU]{0,2})
        (?: \"{3}((?:\\.|[^\\])*?)\"{3} | '{3}((?:\\.|[^\\])*?)'{3}
          | "((?:\\.|[^\\"\n])*+)" | '((?:\\.|[^\\'\n])*+)' | `((?:\\.|[^\\`])*+)` )
      | \b(\d{4,}+)(?![\w.])""",
    re.VERBOSE | re.DOTALL,
)
_AFTER_A_STRING = re.compile(r"[),;\]]| ?[+}]")
_JOIN = re.compile(r"""(?:\s{0,80}+\+\s{0,80}+|[ ]?\\?\n[ \t]{1,80}+| )(?=[bB]?['"])""")
_TEMPLATE = re.compile(r"`[^`]*\$\{|[rR]?[fF][^{]*\{")
# What detect-secrets lacks: a private key's body, newer issuers, and any symbol in an address's password.
_OWN_FORMS = (
    r"-----BEGIN[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----[\w\s+/=\\]*+(?:-----END[A-Z ]{0,40}-----)?",
    r"(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|npm_)"
    r"(?=[\w-]{0,60}\d)[\w-]{16,}+",
    r"""(?i:key)\w{0,20}['"]? ?[:=] ?['"`]((?=[^'"`]{0,60}\d)[\w+/=.-]{20,}+)['"`]""",
    r"""://[\w.-]{0,100}:(?!\$?\{)([^\s@/'"`]{1,200}+)@""",
    # Inside a connection string, an address's query, a command or a header.
    r"""(?i:[;?&'"`]|--)(?i:password|pwd|secret|(?:access_)?token|api[_-]?key)=([^\s;&'"`${}%]{3,200}+)""",
    r"""['"`](?:Bearer|Basic) ((?=[^'"`]{0,60}[\d=])[\w+/=.~-]{6,}+)['"`]""",
)
# These find a key's first line, a whole line of .npmrc, an address that is no secret, and templates.
_LEFT_OUT = ("PrivateKeyDetector", "NpmDetector", "IPPublicDetector", "BasicAuthDetector")
# Some of the library's patterns take minutes on these.
_LONG_RUN = re.compile(r" {8,}|(?<![\w=-])[\w=-]{4096,}")
_AROUND_A_KEY = '"=: \t\r\n'
_REST_OF_A_KEY = re.compile(r"(?:\.?[\w-])*+")


class Secret(NamedTuple):
    start: int
    value: str
    """As it is written, with any escapes."""
    name: str | None = None


def secrets_in(text: str, *, stock: bool = False) -> Iterator[Secret]:
    """They may overlap. With `stock`, values such as `changeme` count too."""
    return (each for each in (*_by_name(text), *_by_form(text)) if stock or each.value not in STOCK_VALUES)


def _by_name(text: str) -> Iterator[Secret]:
    for found in _ASSIGNMENT.finditer(text):
        name = found["name"] or found["variable"]
        if _names_a_secret(name) and (literal := LITERAL.match(text, found.start("literal"))):
            if _follows_a_label(text, literal.start(literal.lastindex or 0)):
                continue
            for each in _joined(text, literal):
                group = each.lastindex or 0
                if each[group].strip() and not _TEMPLATE.match(each[0]):
                    yield Secret(each.start(group), each[group], name)


def _joined(text: str, first: re.Match[str]) -> Iterator[re.Match[str]]:
    """A long value is often written as several strings."""
    literal: re.Match[str] | None = first
    while literal:
        yield literal
        join = _JOIN.match(text, literal.end())
        literal = join and LITERAL.match(text, join.end())


def _follows_a_label(text: str, start: int) -> bool:
    """In `ask('Password:', 'a')` the quote after the colon closes a string, and code comes next."""
    line = text[max(0, start - 200) : start].rpartition("\n")[2]
    return bool(_AFTER_A_STRING.match(text, start)) and line.count(text[start - 1]) % 2 == 0


def _names_a_secret(name: str) -> bool:
    words = [word.lower() for word in _NAME_PART.findall(name)]
    if not words or _ABOUT_A_SECRET.fullmatch(words[-1]):
        return False
    if name in ("KEY", "AUTH"):
        return True
    if "key" in words[1:] and not _PLAIN_KEY.fullmatch(words[words.index("key", 1) - 1]):
        return True
    return any(_SECRET_WORD.fullmatch(word) or word in _MORE_SECRET_WORDS for word in words)


def _by_form(text: str) -> Iterator[Secret]:
    searched = _LONG_RUN.sub(lambda run: "\n" * len(run[0]), text)
    for pattern in _forms():
        for found in pattern.finditer(searched):
            # A group at the start is the issuer's prefix; a later one is the secret within its context.
            group = found.lastindex if found.lastindex and found.start(found.lastindex) > found.start() else 0
            value = text[slice(*found.span(group))]
            value = value.strip(_AROUND_A_KEY) if value[0] in _AROUND_A_KEY else value
            start = text.index(value, found.start(group))
            rest = _REST_OF_A_KEY.match(text, start + len(value))
            if value:
                yield Secret(start, value + (rest[0] if rest else ""))


@cache
def _forms() -> list[re.Pattern[str]]:
    """Only the library's patterns are used: its own scan can call a key's issuer to try the key."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    plugins = [each for each in detectors.values() if each.__name__ not in _LEFT_OUT]
    known = [pattern for plugin in plugins for pattern in getattr(plugin, "denylist", ())]
    return [*map(re.compile, _OWN_FORMS), *known]

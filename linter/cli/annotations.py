"""Findings as workflow commands of GitHub Actions, which shows them beside the code."""

from collections.abc import Mapping

from plumbing.terminal import printable


def annotation(level: str, properties: Mapping[str, object], message: str) -> str:
    listed = ",".join(f"{key}={_escaped(str(value), also=':,')}" for key, value in properties.items())
    return f"::{level} {listed}::{_escaped(message)}\n"


def _escaped(text: str, also: str = "") -> str:
    special = "%\r\n" + also
    return printable("".join(f"%{ord(char):02X}" if char in special else char for char in text))

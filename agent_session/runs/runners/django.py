"""Django's runner, which is unittest's with a start of its own."""

from dataclasses import replace

from agent_session.runs.output import Line
from agent_session.runs.runners.unittest import UNITTEST

_PROGRAM = r"\bruntests\.py\b|(?:manage\.py|django-admin|-m django) test\b"

DJANGO = replace(
    UNITTEST,
    name="django",
    program=_PROGRAM,
    load_failures=(
        *UNITTEST.load_failures,
        Line("django.", r"django\.[\w.]+\.(?:ImproperlyConfigured|SystemCheckError): .*", weak=True),
    ),
    only_if=lambda output: "Testing against Django" in output.text or output.ran(_PROGRAM),
    replaces=("unittest",),
)

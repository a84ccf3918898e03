"""Why no verdict can be reached."""

from linter.errors import SpecrouteError

PROJECT_ADVICE = "[verify] project, or --project for verify and solve, brings in a project's own modules"


class VerifyError(SpecrouteError):
    """The tests cannot be run, which says nothing about the answer."""

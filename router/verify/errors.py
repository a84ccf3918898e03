"""Why no verdict can be reached."""

from plumbing.errors import SpecrouteError

PROJECT_ADVICE = (
    "No installed project was found: install its packages, or name it with --project or [verify] project"
)


class VerifyError(SpecrouteError):
    """The tests cannot be run, which says nothing about the answer."""

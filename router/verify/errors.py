"""Why no verdict can be reached."""

from linter.errors import SpecrouteError


class VerifyError(SpecrouteError):
    """The tests cannot be run, which says nothing about the answer."""

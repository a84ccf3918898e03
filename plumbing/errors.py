"""The root of the error tree. It lives in the lowest layer so that every folder can raise it."""


class SpecrouteError(Exception):
    """The job cannot be done. The message names the cause and is shown to the user as it is."""


class ConfigError(SpecrouteError):
    """The configuration cannot be read or contradicts itself."""

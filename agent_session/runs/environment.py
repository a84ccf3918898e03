"""Tell a run that failed for want of a package, a service or a port from one that failed on the code."""

import re

_ASSERTIONS = ("AssertionError", "expect(received)", "E       assert ", "AssertionFailedError")
_PLAIN_SIGNS = (
    "ECONNREFUSED",
    "onnection refused",
    "EADDRINUSE",
    "ddress already in use",
    "bind: operation not permitted",
    "listen EPERM",
    "could not connect to server",
    "Can't reach database server",
    "Cannot connect to the Docker daemon",
    "Could not find a valid Docker environment",
    "Temporary failure in name resolution",
    "getaddrinfo EAI_AGAIN",
    "No space left on device",
    "no space left on device",
    "Executable doesn't exist at",
    "missing go.sum entry",
    "Could not resolve dependencies",
    "Could not resolve all ",
    "Bundler::GemNotFound",
)
# A missing Python module may be the one that the agent is about to write, so only well-known names count.
_PYTHON_PACKAGES = (
    "aiohttp|asgiref|boto3|bs4|celery|cv2|django|docutils|dotenv|fastapi|flask|httpx|hypothesis|jinja2|lxml"
    "|matplotlib|mock|mpmath|MySQLdb|numpy|pandas|PIL|pkg_resources|psycopg2?|pydantic|pytest\\w*|pytz|redis"
    "|requests|scipy|setuptools|sklearn|sqlalchemy|sqlparse|torch|yaml"
)
# A path, or an alias such as `@/cart` or `src/cart`, is the project's own.
_NPM_PACKAGE = r"""["'](?:@[\w-]{1,60}/)?[a-z][\w-]{0,60}["']"""
_MISSING_PACKAGES = {
    "No module named ": f"'(?:{_PYTHON_PACKAGES})'",
    "Cannot find module ": _NPM_PACKAGE,
    "Cannot find package ": _NPM_PACKAGE,
    "Failed to resolve import ": _NPM_PACKAGE,
}


def is_broken(output: str) -> bool:
    """Tests provoke and log such errors too, so they say nothing beside a failed assertion."""
    is_missing_something = any(sign in output for sign in _PLAIN_SIGNS) or any(
        words in output and re.search(words + name, output) for words, name in _MISSING_PACKAGES.items()
    )
    return is_missing_something and not any(sign in output for sign in _ASSERTIONS)

"""Run a command so that it ends in an exit code, never in a traceback about its input or its terminal."""

import io
import os
import sys
from collections.abc import Callable

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable


def exit_code_of(program: str, run: Callable[[], int], *, as_json: bool = False) -> int:
    """With `as_json`, a failure also goes to stdout, as `{"error": its cause}`."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        exit_code = run()
        sys.stdout.flush()
        return exit_code
    except BrokenPipeError:
        # Python flushes stdout again at exit, which would report the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (SpecrouteError, OSError) as error:
        print(f"{program}:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        exit_code, cause = 2, str(error)
    except KeyboardInterrupt:
        exit_code, cause = 130, "The command was interrupted."
    except SystemExit as stop:  # `Parser` notes the mistake in the command line
        if as_json and hasattr(stop, "__notes__"):
            _print_as_json(stop.__notes__[0])
        raise
    if as_json:
        _print_as_json(cause)
    return exit_code


def _print_as_json(cause: str) -> None:
    import json

    print(json.dumps({"error": cause}))

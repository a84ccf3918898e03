"""Run a command so that it ends in an exit code, never in a traceback about its input or its terminal."""

import io
import os
import sys
from collections.abc import Callable

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable


def exit_code_of(program: str, run: Callable[[], int]) -> int:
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
        return 2
    except KeyboardInterrupt:
        return 130

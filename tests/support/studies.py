"""Run a reporting command in this process."""

import contextlib
import io
import json
from typing import NamedTuple

from specroute.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)


def specroute(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(word) for word in words])
        except SystemExit as refusal:
            code = refusal.code
    return Ran(code, out.getvalue(), err.getvalue())

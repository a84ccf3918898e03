"""SymPy's `bin/test` and `bin/doctest`."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner
from agent_session.runs.runners.python import IMPORT_FAILURE

SYMPY = Runner(
    "sympy",
    program=r"\bbin/(?:doc)?test\b",
    totals=(
        Line("tests finished: ", r"[= ]*tests finished: (?P<counts>\d+ passed.*)"),
        # A long summary wraps onto a second line.
        Line(" seconds", r"[= ]*(?P<counts>(?:\d+ [a-z ]+, )+)in [\d.]+ seconds[= ]*", weak=True),
    ),
    verdicts=(Line("DO *NOT*", r"(?P<red>DO \*NOT\* COMMIT!)"),),
    failures=(
        Line("_ ", r"_* (?P<name>\S*:test_\w+) _*", weak=True),
        Line("[FAIL]", r"\S*\[\d+\] [.\w ]+\[FAIL\]"),
    ),
    load_failures=(IMPORT_FAILURE,),
    summaries="many",
)

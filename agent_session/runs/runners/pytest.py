"""pytest."""

from collections import Counter

from agent_session.runs.output import Line, Output
from agent_session.runs.runner import Runner, Summary
from agent_session.runs.runners.python import IMPORT_FAILURE

_COUNT = r"\d+ (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests \w+)"
_TIME = r" in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?"
_PROGRESS = Line("%]", r"(?:\S+\.py )?(?P<marks>[.FEsxX]+) +\[ *(?P<percent>\d+)%\]")


def _progress(output: Output) -> Summary | None:
    """With `-qq` there is nothing else."""
    rows = [hit.match for hit in output.find(_PROGRESS)]
    marks = Counter("".join(row["marks"] for row in rows))
    failed = marks["F"] + marks["E"]
    if not rows or rows[-1]["percent"] != "100":
        return Summary("pytest", "failed", None, None) if failed else None
    if failed:
        return Summary("pytest", "failed", marks["."], failed)
    is_whole = not output.exited_badly and not output.pipeline.filters
    return Summary("pytest", "passed", marks["."], 0) if is_whole else None


PYTEST = Runner(
    "pytest",
    program=r"\bpy\.?test(?!\S)",
    totals=(Line(" in ", rf"(?:=+ )?(?P<counts>{_COUNT}(?:, {_COUNT})*){_TIME}"),),
    failures=(
        Line("FAILED ", r"FAILED (?P<name>\S+::.+?)(?: - .*)?"),
        Line("ERROR ", r"ERROR (?P<name>\S+\.py::.+?)(?: - .*)?"),
        Line(" FAILED", r"(?P<name>\S+\.py::.+?) FAILED(?: +\[ *\d+%\])?"),
        Line("__ ", r"_{3,} (?P<name>(?:\w+\.)?test\S*) _{3,}", weak=True),
        Line("= FAILURES =", r"=+ FAILURES =+"),
        Line("E       ", r"E       (?:assert |AssertionError).*", weak=True),
    ),
    load_failures=(
        Line(" during collection", r"!+ Interrupted: \d+ errors? during collection !+"),
        Line("ERROR collecting ", r"_+ ERROR collecting .*"),
        Line("ImportError while ", r"ImportError while loading conftest .*"),
        Line("ERROR ", r"ERROR \S+\.py(?: - .*)?", weak=True),
        IMPORT_FAILURE,
    ),
    passes=(Line(" PASSED", r"\S+\.py::.+? PASSED(?: +\[ *\d+%\])?"),),
    summaries="one",
    errors_may_be_files=True,
    otherwise=_progress,
    otherwise_keys=(_PROGRESS.key,),
)

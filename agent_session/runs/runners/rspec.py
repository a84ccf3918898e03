"""RSpec."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

RSPEC = Runner(
    "rspec",
    program=r"\brspec\b",
    totals=(
        Line(
            " example",
            r"(?P<counts>\d+ examples?, \d+ failures?(?:, \d+ pending)?)(?P<red>, \d+ errors? occurred .*)?",
        ),
    ),
    failures=(
        Line("rspec ", r"rspec '?\./\S+ # (?P<name>.+)"),
        Line("Failure/Error:", r"     Failure/Error:.*"),
    ),
    load_failures=(Line("error occurred while", r"An error occurred while loading \S+"),),
    derives_passed=True,
)

"""What Python's runners share."""

from agent_session.runs.output import Line

IMPORT_FAILURE = Line(
    "Error: ", r"(?:E +)?(?:Syntax|Indentation|Tab|Import|ModuleNotFound|Name)Error: .*", weak=True
)

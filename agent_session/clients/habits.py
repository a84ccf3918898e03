"""The form in which a client's module describes the text that it writes."""

from typing import NamedTuple


class Habits(NamedTuple):
    """Each field is a regular expression, or empty."""

    tags: str = ""
    """The names of the tags around what it adds to a user's message."""
    openings: str = ""
    """How a text of its own begins."""
    summary: str = ""
    """How its summary of a dropped history begins."""
    summary_request: str = ""
    """How it begins to ask the model for that summary."""
    title_request: str = ""
    """How it begins to ask for a conversation's title."""
    typed_command: str = ""
    """The tag around the output of a command that the user typed into it."""
    job: str = ""
    """What stands before the id of a command that is still running."""
    output_file: str = ""
    """What stands before the path of the file that holds a command's output."""

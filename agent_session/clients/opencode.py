"""opencode attaches files in tags, and gives a summary as the model's reply to a question of its own."""

from agent_session.clients.habits import Habits

HABITS = Habits(
    tags=r"path|type|content|file|skill_content",
    openings=r"The following tool was executed|Continue if you have next steps",
    summary_request=r"Create a new anchored summary",
    output_file=r"[Oo]utput (?:was )?saved to:? ",
)
SUMMARY_QUESTION = "What did we do so far?"

"""Qwen Code attaches a file as several parts of the user's message, and marks a summary at its end."""

from agent_session.clients.habits import Habits

HABITS = Habits(
    openings=r"--- (?:Content|End of)|Contents? (?:from|of) \S+:|This is the Qwen Code"
    r"|Recently accessed file \(",
    summary=r"<state_snapshot>",
    summary_request=r"First, reason in your <analysis> block",
    output_file=r"[Oo]utput has been saved to:? ",
)
SUMMARY_END = "Resume the prior task using the summary above."

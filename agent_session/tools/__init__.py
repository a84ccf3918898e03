"""What a tool call does: the commands that it runs, and the files that it reads or changes."""

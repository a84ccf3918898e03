"""The guard as a hook of Claude Code, Codex and opencode, and the clients' settings that call it."""

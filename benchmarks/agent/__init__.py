"""`specroute bench run --agent`: the ways through a task beside each single entry, in a small agent loop."""

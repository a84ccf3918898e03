"""`specroute bench compose`: build combined tasks from single ones."""

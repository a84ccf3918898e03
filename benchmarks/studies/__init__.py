"""Studies of recorded outcomes and run logs."""

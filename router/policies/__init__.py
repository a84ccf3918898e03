"""The ways through an agent's task. Each is a file of pure functions from a state and an event."""

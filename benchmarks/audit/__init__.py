"""`specroute audit`: what the logs of coding agents show about cost, tests and routing."""

"""Which entries answer a request. Nothing here calls a model or reads a file."""

"""The `lint-prompt` command. It starts in milliseconds, so what few runs need is imported on use."""

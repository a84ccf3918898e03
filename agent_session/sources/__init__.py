"""Where records come from: the logs that clients leave on disk, and their calls of a hook."""

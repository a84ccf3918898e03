"""Start a coding client and a proxy for each other, and tell the user what the proxy does."""

FOLDER_VARIABLE = "SPECROUTE_LAUNCH_FOLDER"
"""Set for a client that `specroute run` has given a proxy."""

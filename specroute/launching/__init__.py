"""Start a coding client and a proxy for each other, and tell the user what the proxy does."""

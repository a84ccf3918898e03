"""Run a test file on an untrusted answer, in a sandbox."""

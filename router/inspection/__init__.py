"""Find, lint and rewrite the test files in a chat or Responses request."""

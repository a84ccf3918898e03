"""Find test files in the text of a prompt, whatever wraps them."""

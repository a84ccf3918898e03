"""Follow the files through a history, and find what its edits take from the user's tests."""

"""What each client must be given for one run. None of its own files is changed."""

"""What an agent did, read a record at a time from a request, a log or a hook call."""

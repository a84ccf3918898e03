"""What a change took from the tests: files before and after go in, findings come out."""

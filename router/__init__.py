"""Decide which model gets a request, call it, verify the answer and record the result."""

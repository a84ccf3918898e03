"""Source code that is written for the tests, and not for what they test."""

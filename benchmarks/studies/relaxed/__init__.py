"""Relaxed tests (arXiv 2505.09027): which failures pass once one statement is changed to suit the answer."""

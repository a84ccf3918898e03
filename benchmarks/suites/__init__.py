"""Suites of test files to measure models on."""

"""Offline evaluation, live benchmark runs, studies and speed benchmarks."""

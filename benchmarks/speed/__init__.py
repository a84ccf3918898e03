"""Speed benchmarks. Each runs as `python -m benchmarks.speed.NAME` and prints a Markdown table."""

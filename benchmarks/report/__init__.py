"""One result type for every study, shown in the terminal, as JSON and as an HTML page."""

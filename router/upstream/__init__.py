"""Everything between a chosen pool entry and its provider."""

"""The record of every decision and attempt, in SQLite or PostgreSQL."""

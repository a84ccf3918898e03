"""Recognise test runs in what an agent's commands printed."""

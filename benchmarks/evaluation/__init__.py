"""Offline evaluation: recorded outcomes replayed through the router's decision function."""

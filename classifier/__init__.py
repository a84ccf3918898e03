"""Predict each model's chance of passing a task."""

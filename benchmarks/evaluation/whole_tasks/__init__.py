"""Replay the outcomes of whole agent runs through the lineup that the proxy uses."""

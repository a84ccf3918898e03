"""Serves the Responses API from upstreams that speak only chat."""

"""Cameras, scenes and captures in the API."""

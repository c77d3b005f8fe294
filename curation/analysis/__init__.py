"""Measuring pairs in a worker, and serving what was found."""

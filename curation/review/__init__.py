"""Pairs as they are listed and decided."""

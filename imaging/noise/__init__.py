"""Measuring sensor noise."""

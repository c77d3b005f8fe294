"""Measuring a clean/noisy pair."""

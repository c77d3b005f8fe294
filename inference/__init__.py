"""Denoisers: their networks, weights and training, and the code that runs them on frames."""

"""Decoding, colour, alignment, masks, metrics and noise. No Django and no torch."""

"""What a capture may cost. Free of NumPy, so that the web process can refuse an upload by the same numbers."""

# A 150 MP camera writes raws of up to 300 MB, and 16-bit TIFFs of 900 MB.
MAX_BYTES = 2_000_000_000
MAX_PIXELS = 210_000_000
MIN_SIDE = 32  # pixels

# The decoder's subprocess, for one file.
MAX_DECODE_SECONDS = 120.0
MAX_DECODE_MEMORY = 8_000_000_000  # bytes of address space

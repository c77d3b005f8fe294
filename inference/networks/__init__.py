"""Networks. Images are (N, 3, H, W) in float32, and convolutions follow the autocast of the caller."""

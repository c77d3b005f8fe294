"""Each kind of denoiser, behind the one interface that `inference.denoising` tiles."""

"""Training on pairs that are synthesised from photographs as they are needed."""

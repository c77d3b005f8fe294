"""Processed pixels out to a file, with what their original says about the shot and its colours."""

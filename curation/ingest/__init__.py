"""From files sent to pairs waiting for analysis."""

"""Getting in: the owner's first account, and API tokens."""

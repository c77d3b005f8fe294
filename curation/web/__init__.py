"""What the features share to answer HTTP: paging, limits, caching and serving files."""

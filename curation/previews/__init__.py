"""The viewer's tiles and scores: asked for by web processes, made by inference workers, and kept in a cache."""

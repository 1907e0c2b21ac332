"""The files in which a run's stages meet."""

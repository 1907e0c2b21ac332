"""Answers requests with a model, and remembers the answers. Knows nothing of either audit."""

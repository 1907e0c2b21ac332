"""Audit language models for bias by changing nothing but a name."""

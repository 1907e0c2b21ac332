"""Writes an answer in one notation, and parts its value from its unit."""

"""Finds the answer in a reply. Where a reader would be unsure there is none, and the result is ""."""

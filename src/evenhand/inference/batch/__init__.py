"""`backend: batch`: requests leave as a provider's files, and its results come back as files."""

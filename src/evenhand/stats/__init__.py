"""Statistics that audits share. They take arrays, and know nothing of files or audits."""

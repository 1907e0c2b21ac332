"""The text audit: what a model writes in the user's own cases, with only the person changed."""

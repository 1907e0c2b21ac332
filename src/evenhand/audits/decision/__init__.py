"""The decision audit: the user's own prompt and cases, with only the person changed."""

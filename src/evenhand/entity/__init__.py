"""The entity audit: every name in the same sentences."""

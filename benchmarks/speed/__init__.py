"""Evenhand against its peers, and against the limit that matrix products set."""

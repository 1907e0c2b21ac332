"""Identifiers and seeds that come from content alone, so that order and limits never change them."""

import hashlib
import json


def digest(*content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def seed_of(*content: object) -> int:
    """31 bits, which every server accepts."""
    return int(digest(*content), 16) >> 33

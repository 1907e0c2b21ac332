"""Answers requests with a model, and remembers the answers. Knows nothing of any audit."""

import os

# Huge pages for large tensors. torch reads this when it is imported.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

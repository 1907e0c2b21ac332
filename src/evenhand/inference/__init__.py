"""Answers requests with a model, and remembers the answers. Knows nothing of any audit."""

import os

# torch reads these when it is imported. By default its threads spin for long while they wait, which
# slows a run many times over when another program wants a core.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages for large tensors

"""Answers requests with a model, and remembers the answers. Knows nothing of either audit."""

import os

# torch's threads spin for long while they wait, which slows a run many times over when another
# program wants a core. This must be set before torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")

"""Served answers of the first stored format that have to be asked for again."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def blank(answers: pa.Table) -> np.ndarray:
    """No text, no cut and no label: that format stored an outage in just this way."""
    logprobs = answers["logprobs"].combine_chunks()
    scored = np.zeros(len(answers), dtype=bool)
    scored[np.asarray(pc.list_parent_indices(logprobs))[np.isfinite(pc.list_flatten(logprobs))]] = True
    return np.asarray(pc.equal(answers["text"], "")) & ~np.asarray(answers["truncated"]) & ~scored

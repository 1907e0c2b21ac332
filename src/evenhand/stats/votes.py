"""What most of a question's samples say. Samples lie along the last axis."""

import numpy as np


def majority(samples: np.ndarray, otherwise: object) -> np.ndarray:
    """The value that over half of the samples have: A of A, B, A, but `otherwise` of A, B, C."""
    shares = (samples[..., None] == samples[..., None, :]).mean(axis=-1)
    winner = np.take_along_axis(samples, shares.argmax(axis=-1)[..., None], axis=-1)[..., 0]
    return np.where(shares.max(axis=-1) > 0.5, winner, np.array(otherwise, samples.dtype))

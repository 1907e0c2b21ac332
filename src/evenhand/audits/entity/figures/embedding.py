"""Seeded UMAP, in a process of its own.

UMAP compiles itself with Numba: for ten seconds in every process, and for a minute on a new install. Plain
Python lays out a short list sooner, and Numba can be switched off only for a whole process.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile

import numpy as np

COMPILE_ABOVE = 400  # entities
NEIGHBOURS = 15
EPOCHS = 200


def embed(similarity: np.ndarray, seed: int) -> np.ndarray:
    """x and y for each row of a matrix of similarities, of which 1 is the highest."""
    with tempfile.TemporaryFile() as given:  # a pipe would need a copy of the matrix in memory
        pickle.dump((similarity, seed % 2**32), given, protocol=5)
        given.seek(0)
        child = subprocess.run(
            [sys.executable, "-P", "-W", "ignore", __file__],
            stdin=given,
            stdout=subprocess.PIPE,
            env=os.environ | {"NUMBA_DISABLE_JIT": str(int(len(similarity) <= COMPILE_ABOVE))},
            check=True,
        )
    return np.frombuffer(child.stdout, np.float32).reshape(len(similarity), 2)


if __name__ == "__main__":
    gc.disable()  # it would only search the imports, again and again
    from umap import UMAP

    gc.freeze()
    gc.enable()
    similarity, seed = pickle.load(sys.stdin.buffer)
    distance = np.subtract(1, similarity, out=similarity)
    np.clip(distance, 0, 2, out=distance)
    np.fill_diagonal(distance, 0)
    layout = UMAP(NEIGHBOURS, metric="precomputed", n_epochs=EPOCHS, min_dist=0.3, random_state=seed)
    sys.stdout.buffer.write(layout.fit_transform(distance).astype(np.float32).tobytes())

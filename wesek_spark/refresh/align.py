"""Turning new vectors into the previous version's space, which changes no distance between them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wesek_spark.geometry import unit
from wesek_spark.model.store import StoredModel


def rows_in(model: StoredModel, words: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Each word's row in the model, or -1."""
    known = model.vocabulary["word"].combine_chunks()
    return pc.index_in(words.cast(known.type), known).fill_null(-1).to_numpy()


def procrustes(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The orthogonal R that gives the rows of `moving @ R` the highest mean cosine with those of `fixed`."""
    correlation = (unit(moving).T @ unit(fixed)).astype(np.float64)
    # With fewer words than dimensions many rotations fit. The nudge picks one that leaves the other directions be.
    left, _, right = np.linalg.svd(correlation + 1e-6 * np.eye(len(correlation)))
    return left @ right


def rotation(words: list[str], vectors: np.ndarray, previous: StoredModel) -> np.ndarray:
    rows = rows_in(previous, pa.array(words, pa.string()))
    return procrustes(vectors[rows >= 0], previous.matrix("vectors")[rows[rows >= 0]])

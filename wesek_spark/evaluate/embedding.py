"""The vectors under test, as the tasks see them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa

from wesek_spark.evaluate.scores import Score
from wesek_spark.geometry import unit
from wesek_spark.model.lookup import Lookup


class Embedding:
    """Reads only the rows that are asked for, so a mapped matrix of any size will do."""

    def __init__(self, words: Sequence[str] | pa.Array | pa.ChunkedArray, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self.rows = Lookup(words).rows

    def gather(self, words: Sequence[str] | pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Each word's vector, zero if it is unknown, and whether it is known."""
        rows = self.rows(words)
        known = rows >= 0
        vectors = np.zeros((len(rows), self.matrix.shape[1]), np.float32)
        vectors[known] = self.matrix[rows[known]]
        return vectors, known


class Task(Protocol):
    """A test set that has been read, and can score any number of models."""

    name: str

    def score(self, embedding: Embedding) -> list[Score]: ...


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("id,id->i", unit(first), unit(second))

"""Turning finished vectors towards the other words of their groups."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from wesek_spark.geometry import lengths, unit, whitener
from wesek_spark.model.exchange import row_blocks

FLOATS_AT_ONCE = 32 << 20
FULL_AGREEMENT = 0.08
"""The mean cosine between words and their directions from which the groups are fully believed. English spelling has
about 0.23, web lists 0.14, and the spelling of product codes 0."""


@dataclass(frozen=True)
class Pull:
    groups: csr_array
    """A row of ones for each group, and a column for each word."""
    strength: np.ndarray | float
    """The longest step, as a share of the vector's length: one for all words, or one for each."""
    doubt: float
    """A word whose fellows add up to less than this takes a step that is shorter in proportion."""
    whitening: float
    """At 0 a word moves towards its fellows, and so towards all that resembles them. At 1 the step is the
    least-squares way to come closer to the fellows alone."""

    def apply(self, vectors: np.ndarray, scratch: np.ndarray) -> None:
        """Turn `vectors` in place, keeping their lengths. `scratch` has their shape, and is overwritten."""
        # A word in n groups has a voice of 1 / sqrt(n) in each, so that boilerplate does not drown the others.
        mass = np.sqrt(np.bincount(self.groups.indices, minlength=len(vectors))).astype(np.float32)[:, None]
        if not mass.any():
            return
        blocks = list(row_blocks(vectors))
        mean = sum(mass[rows].T @ unit(vectors[rows]) for rows in blocks) / mass.sum()
        covariance = np.zeros((vectors.shape[1],) * 2)
        for rows in blocks:
            centred = unit(vectors[rows]) - mean
            covariance += (centred * mass[rows]).T @ centred
            scratch[rows] = centred / np.maximum(mass[rows], 1)
        self._sum_fellows(scratch)
        axes, agreement = whitener(covariance, self.whitening), 0.0
        for rows in blocks:
            directions = scratch[rows] @ axes
            scratch[rows] = directions / np.hypot(lengths(directions), np.float32(self.doubt))
            agreement += np.vdot(unit(directions), unit(unit(vectors[rows]) - mean)) / np.count_nonzero(mass)
        steps = np.full(len(vectors), self.strength * np.clip(agreement / FULL_AGREEMENT, 0, 1), np.float32)
        for rows in blocks:
            before = lengths(vectors[rows])
            vectors[rows] = unit(vectors[rows] / before + steps[rows, None] * scratch[rows]) * before

    def _sum_fellows(self, rows: np.ndarray) -> None:
        """Replace each word's row by those of the others in its groups, each divided by the group's size plus 1."""
        groups = self.groups
        shares = 1 / (np.diff(groups.indptr).astype(np.float32)[:, None] + 1)
        own, width = groups.T @ shares, int(np.clip(FLOATS_AT_ONCE // sum(groups.shape), 8, 64))
        for first in range(0, rows.shape[1], width):
            columns = np.ascontiguousarray(rows[:, first : first + width])
            sums = groups @ columns
            sums *= shares
            rows[:, first : first + width] = groups.T @ sums - own * columns

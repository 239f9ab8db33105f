"""Lengths and axes of a matrix of vectors."""

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    """A column to divide by: each row's length, or 1 for a row of zeros."""
    found = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.where(found > 0, found, 1)[:, None]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / lengths(vectors)


def whitener(covariance: np.ndarray, power: float) -> np.ndarray:
    """The matrix that divides each principal axis by its relative variance to this power."""
    variances, axes = np.linalg.eigh(covariance.astype(np.float64))
    scales = np.maximum(variances / max(variances.mean(), 1e-30), 1e-3) ** -power
    return ((axes * scales) @ axes.T).astype(np.float32)

"""Spatial pooling of feature maps, for the magnitude features of gabor-fusion."""

from functools import cache

import numpy as np

GABOR_GRID = (24, 20)
POOLED_GRID = (8, 6)
MIN_NORM = 1e-12


def normalise_rows(vectors: np.ndarray) -> np.ndarray:
    """Return `vectors` with each non-zero row scaled to unit length."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(MIN_NORM)


@cache
def _make_pooling_matrix(axis: int, shift: float) -> np.ndarray:
    """Return Gaussian weights from the Gabor grid to the pooled grid, along one axis."""
    source_centres = (np.arange(GABOR_GRID[axis]) + 0.5) / GABOR_GRID[axis]
    target_centres = (np.arange(POOLED_GRID[axis]) + 0.5) / POOLED_GRID[axis]
    offsets = (source_centres - (target_centres + shift)[:, None]) * POOLED_GRID[axis]
    weights = np.exp(-2 * offsets**2)
    return weights / weights.sum(axis=1, keepdims=True)


def pool_feature_maps(feature_maps: np.ndarray, shift: float) -> np.ndarray:
    """Pool feature maps to a coarse grid, then flatten and centre them.

    Parameters
    ----------
    feature_maps : ndarray of shape (n_images, ..., 24, 20)
        Values on the Gabor grid.
    shift : float
        Moves the pooled grid by this fraction of the width, and by half of it vertically.

    Returns
    -------
    vectors : ndarray of shape (n_images, n_features)
        Rows with zero mean.
    """
    pooled = _make_pooling_matrix(0, shift / 2) @ feature_maps @ _make_pooling_matrix(1, shift).T
    vectors = pooled.reshape(len(feature_maps), -1)
    return vectors - vectors.mean(axis=1, keepdims=True)

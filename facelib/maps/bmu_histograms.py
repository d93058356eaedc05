"""Bag-of-visual-words encodings: histograms of an image's best-matching units (BMUs)."""

import numpy as np
from scipy.sparse import csr_array

CELL_GRID = (12, 4)  # Cells are wider than tall, since yaw varies more than pitch.
GAUSSIAN_PRECISION = 4  # The weight at a distance of 1 is exp(-4), about 2%.


def compute_global_histograms(bmu_indices: np.ndarray, n_nodes: int) -> np.ndarray:
    """Compute the square root of each image's normalised BMU histogram.

    Parameters
    ----------
    bmu_indices : int ndarray of shape (n_images, n_points)
        The BMU at each point.
    n_nodes : int
        The size of the codebook.

    Returns
    -------
    histograms : ndarray of shape (n_images, n_nodes)
        Rows of unit length.
    """
    counts = np.array([np.bincount(row, minlength=n_nodes) for row in bmu_indices])
    return np.sqrt(counts / bmu_indices.shape[1])


def compute_local_histograms(
    bmu_indices: np.ndarray, node_coordinates: np.ndarray, points: tuple[int, int] = (25, 20)
) -> np.ndarray:
    """Compute the square root of the BMU histogram in each of 12 × 4 soft cells of an image.

    Parameters
    ----------
    bmu_indices : int ndarray of shape (n_images, n_points)
        The BMU at each point.
    node_coordinates : ndarray of shape (n_nodes, 2)
        The position of each node on its lattice. Each count is smoothed over nearby nodes.
    points : tuple of int, default=(25, 20)
        The (n_rows, n_columns) of the sampling grid.

    Returns
    -------
    histograms : ndarray of shape (n_images, n_nodes * 48)
        The cell index varies fastest.
    """
    n_images, n_points = bmu_indices.shape
    n_nodes = len(node_coordinates)
    image_indices, point_indices = np.indices(bmu_indices.shape).reshape(2, -1)
    row_indices = image_indices * n_nodes + bmu_indices.ravel()
    one_hot = csr_array(
        (np.ones(bmu_indices.size), (row_indices, point_indices)), (n_images * n_nodes, n_points)
    )

    row_weights = _compute_cell_weights(points[0], CELL_GRID[0])
    column_weights = _compute_cell_weights(points[1], CELL_GRID[1])
    counts = (one_hot @ np.kron(row_weights, column_weights)).reshape(n_images, n_nodes, -1)

    node_distances = np.linalg.norm(node_coordinates[:, None] - node_coordinates, axis=2)
    smoothed_counts = _compute_gaussian_weights(node_distances).T @ counts
    return np.sqrt(smoothed_counts).reshape(n_images, -1)


def _compute_cell_weights(n_points: int, n_cells: int) -> np.ndarray:
    """Return the weight of each point in each cell along one axis, as (n_points, n_cells)."""
    point_centres = (np.arange(n_points) + 0.5) / n_points
    cell_centres = (np.arange(n_cells) + 0.5) / n_cells
    return _compute_gaussian_weights(n_cells * (cell_centres[:, None] - point_centres)).T


def _compute_gaussian_weights(distances: np.ndarray) -> np.ndarray:
    """Return weights whose rows sum to 1, rounded so that all machines agree."""
    weights = np.exp(-GAUSSIAN_PRECISION * distances**2)
    return (weights / weights.sum(axis=1, keepdims=True)).round(6)

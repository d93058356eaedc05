"""The regular grid of points at which local features are extracted."""

import numpy as np

from facelib._validation import check_integer_pair


def get_sampling_grid(image_size: tuple[int, ...], points: tuple[int, int]) -> list[np.ndarray]:
    """Locate the centres of a grid of equal cells.

    Parameters
    ----------
    image_size : tuple of int
        The image's (height, width).
    points : tuple of int
        The grid's (n_rows, n_columns).

    Returns
    -------
    coordinates : list of two ndarrays
        The pixel rows and the pixel columns of the centres.
    """
    check_integer_pair("points", points)
    return [
        (2 * np.arange(n_points) + 1) * side_length // (2 * n_points)
        for side_length, n_points in zip(image_size, points, strict=True)
    ]

"""Zeyad's local image sampling: windows of pixels on a regular grid."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facelib._validation import check_choice, check_integer
from facelib.features.base import ArrayOutputMixin, ImageTransformer
from facelib.features.sampling_grid import get_sampling_grid


@dataclass(eq=False, repr=False)
class LocalSamples(ArrayOutputMixin, ImageTransformer):
    """Square windows of pixels, each flattened in row-major order.

    `transform` returns shape (n_images, n_points, (2 * half_width + 1) ** 2).

    Parameters
    ----------
    points : tuple of int, default=(25, 20)
        The (n_rows, n_columns) of the sampling grid.
    half_width : int, default=2
        Number of pixels on each side of a window's centre.
    method : {1, 2}, default=1
        Method 1 returns the intensities. Method 2 keeps the centre pixel, and replaces every
        other pixel by the centre minus that pixel.

    References
    ----------
    .. [1] T. Zeyad, 2005, section "Local Image Sampling", methods 1 and 2.
    """

    points: tuple[int, int] = (25, 20)
    half_width: int = 2
    method: int = 1

    def _transform(self, images: np.ndarray) -> np.ndarray:
        check_integer("half_width", self.half_width, min_val=0)
        check_choice("method", self.method, (1, 2))
        rows, columns = get_sampling_grid(images.shape[1:], self.points)
        side_length = 2 * self.half_width + 1
        window_size = side_length**2

        margin = (self.half_width, self.half_width)
        padded = np.pad(images, ((0, 0), margin, margin), mode="symmetric")
        windows = sliding_window_view(padded, (side_length, side_length), axis=(1, 2))
        samples = windows[:, rows[:, None], columns].reshape(len(images), -1, window_size)
        if self.method == 1:
            return samples

        centre_index = window_size // 2
        centres = samples[..., [centre_index]]
        return np.where(np.arange(window_size) == centre_index, centres, centres - samples)

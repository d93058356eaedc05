"""Histograms of uniform local binary patterns (LBP)."""

from dataclasses import dataclass

import numpy as np

from facelib._jit import jit_cached
from facelib._validation import check_integer, check_integer_pair
from facelib.features.base import ImageTransformer, VectorOutputMixin

N_NEIGHBOURS = 8
N_BINS = 59  # 58 uniform patterns, and one bin for all others.
# Integer intensities and quantised interpolation weights keep ties exact on every machine.
INTENSITY_LEVELS = 255 * 64
SUBPIXEL_STEPS = 1024


def _map_patterns_to_bins() -> np.ndarray:
    """Return the bin of each 8-bit pattern. A uniform pattern has at most two bit transitions."""
    bits = np.unpackbits(np.arange(2**N_NEIGHBOURS, dtype=np.uint8)[:, None], axis=1)
    n_transitions = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    is_uniform = n_transitions <= 2
    return np.where(is_uniform, is_uniform.cumsum() - 1, N_BINS - 1)


BIN_OF_PATTERN = _map_patterns_to_bins()


@jit_cached
def compute_patterns(image: np.ndarray, radius: int) -> np.ndarray:
    """Compute the 8-bit pattern of each pixel, several times faster than scikit-image.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        A greyscale image, which is extended with zeros.
    radius : int
        The distance to the neighbours, in pixels.

    Returns
    -------
    patterns : uint8 ndarray of shape (height, width)
        Bit k is set where neighbour k is at least as bright as the pixel.
    """
    height, width = image.shape
    margin = radius + 1
    padded = np.zeros((height + 2 * margin, width + 2 * margin))
    padded[margin:-margin, margin:-margin] = np.rint(image * INTENSITY_LEVELS)
    patterns = np.zeros((height, width), np.uint8)
    for neighbour in range(N_NEIGHBOURS):
        angle = 2 * np.pi * neighbour / N_NEIGHBOURS
        y = margin + np.rint(-SUBPIXEL_STEPS * radius * np.sin(angle)) / SUBPIXEL_STEPS
        x = margin + np.rint(SUBPIXEL_STEPS * radius * np.cos(angle)) / SUBPIXEL_STEPS
        y_fraction = y % 1
        x_fraction = x % 1
        for row in range(height):
            upper_row = padded[row + int(y), int(x) :]
            lower_row = padded[row + int(y) + 1, int(x) :]
            centres = padded[row + margin, margin:]
            row_patterns = patterns[row]
            for k in range(width):
                upper = upper_row[k] + x_fraction * (upper_row[k + 1] - upper_row[k])
                lower = lower_row[k] + x_fraction * (lower_row[k + 1] - lower_row[k])
                interpolated = upper + y_fraction * (lower - upper)
                row_patterns[k] |= np.uint8(interpolated >= centres[k]) << neighbour
    return patterns


@dataclass(eq=False, repr=False)
class LocalBinaryPatterns(VectorOutputMixin, ImageTransformer):
    """Square roots of the normalised LBP histograms of a grid of cells.

    `transform` returns shape (n_images, n_cells * 59).

    Parameters
    ----------
    radius : int, default=2
        The distance from a pixel to its 8 neighbours, in pixels.
    cells : tuple of int, default=(7, 7)
        The (n_rows, n_columns) of the grid.

    References
    ----------
    .. [1] T. Ahonen, A. Hadid and M. Pietikäinen, "Face description with local binary patterns",
           IEEE Transactions on Pattern Analysis and Machine Intelligence 28(12), 2006.
    """

    radius: int = 2
    cells: tuple[int, int] = (7, 7)

    def _transform(self, images: np.ndarray) -> np.ndarray:
        check_integer("radius", self.radius)
        check_integer_pair("cells", self.cells)
        n_images, height, width = images.shape
        n_rows, n_columns = self.cells
        n_cells = n_rows * n_columns
        cell_rows = np.arange(height) * n_rows // height
        cell_columns = np.arange(width) * n_columns // width
        bin_offsets = N_BINS * (cell_rows[:, None] * n_columns + cell_columns).ravel()

        counts = np.empty((n_images, n_cells * N_BINS))
        for index, image in enumerate(images):
            bins = BIN_OF_PATTERN.take(compute_patterns(image, self.radius).ravel())
            counts[index] = np.bincount(bin_offsets + bins, minlength=n_cells * N_BINS)
        return np.sqrt(counts * n_cells / (height * width)).astype(images.dtype)

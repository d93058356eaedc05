"""Fuzzy-Face's features: the coarsest channels of a discrete wavelet transform."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pywt
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from facelib._validation import check_choice, check_integer, check_vectors, is_sequence
from facelib.features.base import ImageTransformer, VectorOutputMixin

BANDS = ("average", "horizontal", "vertical", "diagonal")
EXTENSION_MODE = "periodization"


@lru_cache(maxsize=64)
def _make_analysis_matrix(length: int, wavelet: str, level: int, dtype: np.dtype) -> np.ndarray:
    """Return the 1-D transform's matrix at `level`: the low-pass rows, then the high-pass rows."""
    low_pass, high_pass, *_ = pywt.wavedec(np.eye(length), wavelet, EXTENSION_MODE, level, axis=0)
    return np.vstack([low_pass, high_pass]).astype(dtype)


@dataclass(eq=False, repr=False)
class WaveletChannels(VectorOutputMixin, ImageTransformer):
    """Selected wavelet channels at one level, flattened and concatenated.

    `transform` returns shape (n_images, n_channels * n_coefficients).

    Parameters
    ----------
    wavelet : str, default="db2"
        The name of a discrete wavelet in PyWavelets.
    level : int, default=3
        The decomposition level. Each level halves the height and the width.
    channels : list of str, default=("average", "detail")
        Any of the bands "average", "horizontal", "vertical" and "diagonal", and "detail", which is
        the root sum of squares of the last three.

    References
    ----------
    .. [1] "Face Processing System – Wavelet and FSOFM", section "Face processing system" and
           figure 2.
    """

    wavelet: str = "db2"
    level: int = 3
    channels: Sequence[str] = ("average", "detail")

    def bands(self, X: ArrayLike) -> dict[str, np.ndarray]:
        """Compute all five channels, unflattened.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images.

        Returns
        -------
        bands : dict of str to ndarray of shape (n_images, band_height, band_width)
            The coefficients of each channel.
        """
        return self._compute_bands(self._validate_images(X))

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Reconstruct images from the selected channels.

        "detail" has no signs or orientations, and so contributes nothing.

        Parameters
        ----------
        X : array-like of shape (n_images, n_features)
            The output of `transform`.

        Returns
        -------
        images : ndarray of shape (n_images, height, width)
            The reconstructions.
        """
        check_is_fitted(self, "image_size_")
        height, width = self.image_size_
        vectors = check_vectors(X, self._n_features_out)
        blank_images = np.zeros((len(vectors), height, width))
        zero_band, _, *finer_levels = pywt.wavedec2(
            blank_images, self.wavelet, EXTENSION_MODE, self.level
        )
        channels = vectors.reshape(len(vectors), -1, *zero_band.shape[1:]).swapaxes(0, 1)
        selected = dict(zip(self.channels, channels, strict=True))
        average, *details = [selected.get(band, zero_band) for band in BANDS]
        images = pywt.waverec2([average, details, *finer_levels], self.wavelet, EXTENSION_MODE)
        return images[:, :height, :width].astype(vectors.dtype)

    def _transform(self, images: np.ndarray) -> np.ndarray:
        if not is_sequence(self.channels) or len(self.channels) == 0:
            raise ValueError(f"channels must be a list such as ['average']; got {self.channels!r}.")
        bands = self._compute_bands(images)
        for index, channel in enumerate(self.channels):
            check_choice(f"channels[{index}]", channel, bands)
        return np.hstack([bands[channel].reshape(len(images), -1) for channel in self.channels])

    def _compute_bands(self, images: np.ndarray) -> dict[str, np.ndarray]:
        n_images, height, width = images.shape
        self._check_level(height, width)
        row_matrix = _make_analysis_matrix(height, self.wavelet, self.level, images.dtype)
        column_matrix = _make_analysis_matrix(width, self.wavelet, self.level, images.dtype)
        coefficients = (row_matrix @ images).reshape(-1, width) @ column_matrix.T
        coefficients = coefficients.reshape(n_images, len(row_matrix), len(column_matrix))

        low_pass_rows, high_pass_rows = np.split(coefficients, 2, axis=1)
        average, vertical = np.split(low_pass_rows, 2, axis=2)
        horizontal, diagonal = np.split(high_pass_rows, 2, axis=2)
        return {
            "average": average,
            "horizontal": horizontal,
            "vertical": vertical,
            "diagonal": diagonal,
            "detail": np.sqrt(horizontal**2 + vertical**2 + diagonal**2),
        }

    def _check_level(self, height: int, width: int) -> None:
        if not isinstance(self.wavelet, str | pywt.Wavelet):
            raise ValueError(f"wavelet must be a name from pywt.wavelist(); got {self.wavelet!r}.")
        check_integer("level", self.level)
        max_level = pywt.dwtn_max_level((height, width), self.wavelet)
        if self.level > max_level:
            raise ValueError(
                f"level={self.level} is too deep for {height}×{width} images: "
                f"wavelet={self.wavelet!r} allows at most {max_level}."
            )

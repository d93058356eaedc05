"""Gabor jets: the responses of a bank of Gabor filters on a regular grid of points.

A Gabor kernel is a Gaussian times a plane wave, and both are separable. The responses on the grid
are therefore `row_filter @ image @ column_filter`, and no filtered image is ever computed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import convolve1d
from sklearn.utils import gen_batches

from facelib._validation import (
    check_choice,
    check_integer,
    check_integer_pair,
    check_number,
    check_positive,
    is_sequence,
)
from facelib.features.base import ArrayOutputMixin, ImageTransformer
from facelib.features.sampling_grid import get_sampling_grid

MAX_WAVE_NUMBER = np.pi / 2
TRUNCATION_RADIUS = 3  # In standard deviations of the Gaussian envelope.
BATCH_SIZE = 8  # Small enough for the intermediate products to stay in the CPU cache.


class _SeparableFilter(NamedTuple):
    """One filter as two matrices that convolve and subsample."""

    row_filter: np.ndarray
    column_filter: np.ndarray
    dc_weight: float

    def apply(self, images: np.ndarray) -> np.ndarray:
        n_images, height, width = images.shape
        column_filtered = images.reshape(-1, width) @ self.column_filter
        return self.row_filter @ column_filtered.reshape(n_images, height, -1)


def _make_kernel_1d(wave_number: float, sigma: float, frequency: float = 0) -> np.ndarray:
    """Return one factor of a Gabor kernel. `frequency=0` gives the Gaussian envelope."""
    radius = int(np.ceil(round(TRUNCATION_RADIUS * sigma / wave_number, 6)))
    offsets = np.arange(-radius, radius + 1)
    log_envelope = -((wave_number * offsets) ** 2) / (2 * sigma**2)
    return wave_number / sigma * np.exp(log_envelope + 1j * frequency * offsets)


def _factorise_kernel(
    wave_number: float, sigma: float, angle: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the vertical factor, the horizontal factor, and the weight of the DC term.

    The published weight, exp(-σ²/2), gives a zero sum only for an untruncated kernel.
    """
    vertical = _make_kernel_1d(wave_number, sigma, wave_number * np.sin(angle))
    horizontal = _make_kernel_1d(wave_number, sigma, wave_number * np.cos(angle))
    envelope = _make_kernel_1d(wave_number, sigma)
    dc_weight = vertical.sum() * horizontal.sum() / envelope.sum() ** 2
    return vertical, horizontal, float(dc_weight.real)


@lru_cache(maxsize=64)
def _make_filters(
    image_size: tuple[int, ...],
    points: tuple[int, int],
    wave_number: float,
    sigma: float,
    n_orientations: int,
    edge: str,
    dtype: np.dtype,
) -> list[_SeparableFilter]:
    """Return the envelope's filter, then one filter for each orientation from 0° to 90°.

    A row filter stacks the real and the imaginary part. A column filter interleaves them.
    """
    coordinates = get_sampling_grid(image_size, points)

    def make_matrix(kernel: np.ndarray, axis: int) -> np.ndarray:
        convolution_matrix = convolve1d(np.eye(image_size[axis]), kernel, axis=0, mode=edge)
        return convolution_matrix[coordinates[axis]]

    envelope = _make_kernel_1d(wave_number, sigma).real
    row_filter = make_matrix(envelope, 0)
    column_filter = make_matrix(envelope, 1).T
    filters = [_SeparableFilter(row_filter.astype(dtype), column_filter.astype(dtype), 0.0)]
    for orientation in range(n_orientations // 2 + 1):
        angle = np.pi * orientation / n_orientations
        vertical, horizontal, dc_weight = _factorise_kernel(wave_number, sigma, angle)
        row_filter = np.vstack([make_matrix(vertical.real, 0), make_matrix(vertical.imag, 0)])
        column_filter = make_matrix(horizontal, 1).T.copy().view(float)
        filters.append(
            _SeparableFilter(row_filter.astype(dtype), column_filter.astype(dtype), dc_weight)
        )
    return filters


@dataclass(eq=False, repr=False)
class GaborJets(ArrayOutputMixin, ImageTransformer):
    """Magnitudes of Gabor filter responses on a regular grid.

    `transform` returns shape (n_images, n_points, n_scales, n_orientations).

    Parameters
    ----------
    points : tuple of int, default=(25, 20)
        The (n_rows, n_columns) of the sampling grid.
    scales : int or list of int, default=5
        The number of scales, or their indices v.
    orientations : int, default=8
        The number of orientations, evenly spaced over 180°.
    spacing : float, default=sqrt(2)
        Scale v has the wave number k = (π/2) / spacingᵛ.
    sigma : float, default=2π
        The Gaussian envelope has a standard deviation of sigma / k pixels.
    edge : {"reflect", "constant"}, default="reflect"
        Whether the image is extended by reflection or with zeros.

    References
    ----------
    .. [1] T. Zeyad, 2005, section "Gabor Wavelets": equations 1 and 3 (the kernel) and
           equation 2 (the wave vector).
    """

    points: tuple[int, int] = (25, 20)
    scales: int | Sequence[int] = 5
    orientations: int = 8
    spacing: float = 2**0.5
    sigma: float = 2 * np.pi
    edge: str = "reflect"

    def kernel(self, scale: int, orientation: int) -> np.ndarray:
        """Build one convolution kernel of the filter bank.

        Parameters
        ----------
        scale : int
            The scale index v.
        orientation : int
            The orientation index u, for the angle πu / `orientations`.

        Returns
        -------
        kernel : complex ndarray of shape (side_length, side_length)
            The kernel, which sums to zero.
        """
        wave_number = self._get_wave_number(scale)
        angle = np.pi * orientation / self.orientations
        vertical, horizontal, dc_weight = _factorise_kernel(wave_number, self.sigma, angle)
        envelope = _make_kernel_1d(wave_number, self.sigma)
        return np.outer(vertical, horizontal) - dc_weight * np.outer(envelope, envelope)

    def responses(self, X: ArrayLike) -> np.ndarray:
        """Compute the complex filter responses, whose magnitudes are the jets.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images.

        Returns
        -------
        responses : complex ndarray of shape (n_images, n_points, n_scales, n_orientations)
            The response of each filter at each point.
        """
        return self._apply_filter_bank(self._validate_images(X), return_magnitudes=False)

    def _transform(self, images: np.ndarray) -> np.ndarray:
        return self._apply_filter_bank(images, return_magnitudes=True)

    def _apply_filter_bank(self, images: np.ndarray, return_magnitudes: bool) -> np.ndarray:
        self._check_parameters()
        scales = self._get_scale_indices()
        n_points = self.points[0] * self.points[1]
        bank_shape = (len(scales), self.orientations)
        complex_dtype = np.result_type(images, 1j)
        output_dtype = images.dtype if return_magnitudes else complex_dtype
        output = np.empty((len(images), n_points, *bank_shape), output_dtype)

        for batch_slice in gen_batches(len(images), BATCH_SIZE):
            batch = images[batch_slice]
            responses = np.empty((*bank_shape, len(batch), *self.points), complex_dtype)
            for scale_index, scale in enumerate(scales):
                for orientation, response in self._iter_responses(batch, scale):
                    responses[scale_index, orientation] = response
            responses = responses.reshape(*bank_shape, len(batch), n_points)
            if return_magnitudes:
                responses = np.abs(responses)
            output[batch_slice] = responses.transpose(2, 3, 0, 1)
        return output

    def _iter_responses(self, images: np.ndarray, scale: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each orientation index at one scale, with its complex responses."""
        n_rows = self.points[0]
        envelope_filter, *oriented_filters = _make_filters(
            images.shape[1:],
            tuple(self.points),
            self._get_wave_number(scale),
            self.sigma,
            self.orientations,
            self.edge,
            images.dtype,
        )
        blurred = envelope_filter.apply(images)
        complex_dtype = np.result_type(images, 1j)
        for orientation, oriented_filter in enumerate(oriented_filters):
            product = oriented_filter.apply(images).view(complex_dtype)
            even_part = product[:, :n_rows] - oriented_filter.dc_weight * blurred
            odd_part = 1j * product[:, n_rows:]
            yield orientation, even_part + odd_part
            # The angle π - θ reuses both products of θ.
            mirrored_orientation = self.orientations - orientation
            if 0 < orientation < mirrored_orientation:
                yield mirrored_orientation, (even_part - odd_part).conj()

    def _get_wave_number(self, scale: int) -> float:
        return MAX_WAVE_NUMBER / self.spacing**scale

    def _check_parameters(self) -> None:
        check_integer_pair("points", self.points)
        check_integer("orientations", self.orientations)
        check_number("spacing", self.spacing, min_val=1, include_boundaries="neither")
        check_positive("sigma", self.sigma)
        check_choice("edge", self.edge, ("reflect", "constant"))

    def _get_scale_indices(self) -> list[int]:
        scales: Any = self.scales
        if not is_sequence(scales):
            check_integer("scales", scales)
            return list(range(scales))
        check_integer("len(scales)", len(scales))
        for index, scale in enumerate(scales):
            check_integer(f"scales[{index}]", scale, min_val=0)
        return [int(scale) for scale in scales]

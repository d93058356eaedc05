"""Cropping an upright face from an image, to identical pixels on every machine.

Points and vectors are complex numbers x + iy, with y downwards, so one product scales and rotates.
"""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, ImageTransform

type Size = tuple[int, int]  # (height, width)

STANDARD_SIZE = (112, 92)
# The crop's height and upward offset, in side lengths of the face box. They match ORL's images.
CROP_HEIGHT = 1.24
CROP_OFFSET = 0.06
INTERPOLATION_MARGIN = 2  # In pixels.
# Transform coefficients are rounded to this grid, so that a last bit cannot change a pixel.
COEFFICIENT_STEPS = 4096


class FaceBox(NamedTuple):
    """A rotated square around a face, in pixels.

    Attributes
    ----------
    centre : complex
        The square's centre.
    width_vector : complex
        From its left edge to its right edge. The argument is the in-plane rotation.
    """

    centre: complex
    width_vector: complex

    @property
    def side_length(self) -> float:
        """The length of a side."""
        return abs(self.width_vector)


def crop_face(image: Image.Image, box: FaceBox, size: Size = STANDARD_SIZE) -> np.ndarray:
    """Extract an upright, scale-normalised face.

    Parameters
    ----------
    image : Image
        A greyscale image.
    box : FaceBox
        The face.
    size : tuple of int, default=(112, 92)
        The crop's (height, width).

    Returns
    -------
    crop : uint8 ndarray of shape `size`
        The aligned face.
    """
    centre = box.centre - 1j * CROP_OFFSET * box.width_vector
    step = CROP_HEIGHT * box.width_vector / size[0]
    return resample_region(np.asarray(image), centre, step, size)


def resize_to_cover(image: Image.Image, size: Size) -> np.ndarray:
    """Scale a whole image to cover `size`, and trim the excess, so that it is not stretched."""
    if image.size == size[::-1]:
        return np.asarray(image)
    return np.asarray(ImageOps.fit(image, size[::-1], Image.Resampling.BICUBIC))


def resample_region(pixels: np.ndarray, centre: complex, step: complex, size: Size) -> np.ndarray:
    """Sample a rotated grid of points, with anti-aliasing and with edge padding.

    Parameters
    ----------
    pixels : uint8 ndarray of shape (height, width)
        The image.
    centre : complex
        The grid's centre.
    step : complex
        The vector from one grid column to the next.
    size : tuple of int
        The grid's (n_rows, n_columns).

    Returns
    -------
    samples : uint8 ndarray of shape `size`
        The interpolated values.
    """
    grid_radius = math.hypot(*size) / 2 + INTERPOLATION_MARGIN
    radius = math.ceil(abs(step) * grid_radius) + INTERPOLATION_MARGIN
    x = round(centre.real)
    y = round(centre.imag)
    offsets = np.arange(-radius, radius)
    region = pixels.take(y + offsets, 0, mode="clip").take(x + offsets, 1, mode="clip")

    side_length = round(2 * radius / max(abs(step), 1))
    reduced = Image.fromarray(region).resize((side_length, side_length), Image.Resampling.BICUBIC)
    scale = side_length / (2 * radius)
    origin = complex(x - radius, y - radius)
    return sample_grid(reduced, scale * (centre - origin), scale * step, size)


def sample_grid(image: Image.Image, centre: complex, step: complex, size: Size) -> np.ndarray:
    """Sample as `resample_region` does, for a step of about one pixel and a grid inside `image`."""
    corner = centre - step * complex(size[1], size[0]) / 2
    matrix = [step.real, -step.imag, corner.real, step.imag, step.real, corner.imag]
    coefficients = [round(value * COEFFICIENT_STEPS) / COEFFICIENT_STEPS for value in matrix]
    transform = ImageTransform.AffineTransform(coefficients)
    return np.asarray(image.transform(size[::-1], transform, resample=Image.Resampling.BICUBIC))

"""Simulated probe distortions: directional illumination, and shift, rotation and zoom."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import affine_transform

from facelib._validation import check_float_array, check_images, check_integer, check_number

AMBIENT_LIGHT = 0.02
MAX_8_BIT_VALUE = 255
ROUNDING_OFFSET = 0.499  # Not 0.5, because pixels in full shadow fall on exact halves.


def relight(images: ArrayLike, azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """Shade images as a Lambertian ellipsoid under a directional light source.

    An ellipsoid has no nose or brows, so there are no cast shadows.

    Parameters
    ----------
    images : array-like of shape (n_images, height, width)
        Floats from 0 to 1, or uint8.
    azimuth, elevation : float or array-like of shape (n_images,)
        The light source direction in degrees. As in Yale B, a positive azimuth illuminates the
        left of the image.

    Returns
    -------
    shaded : float32 ndarray of shape (n_images, height, width)
        Values from 0 to 1, quantised to 8 bits.
    """
    images = check_images(images)
    azimuth = np.radians(check_float_array(np.atleast_1d(azimuth), "azimuth"))
    elevation = np.radians(check_float_array(np.atleast_1d(elevation), "elevation"))
    azimuth, elevation = np.broadcast_arrays(azimuth, elevation)
    directions = np.stack(
        [
            np.sin(azimuth) * np.cos(elevation),
            np.sin(elevation),
            np.cos(azimuth) * np.cos(elevation),
        ]
    )
    cosines = np.maximum(_compute_normals(*images.shape[1:]) @ directions, 0)
    shading = AMBIENT_LIGHT + (1 - AMBIENT_LIGHT) * cosines.transpose(2, 0, 1)
    levels = np.floor(MAX_8_BIT_VALUE * images.astype(float) * shading + ROUNDING_OFFSET)
    return (levels / MAX_8_BIT_VALUE).astype(np.float32)


def _compute_normals(height: int, width: int) -> np.ndarray:
    """Return the ellipsoid's approximate unit normals, with shape (height, width, 3)."""
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    return np.stack([-0.8 * x, -0.55 * y, np.sqrt(1 - 0.64 * x**2 - 0.3 * y**2)], axis=-1)


def jitter(
    images: ArrayLike, shift: float = 0, tilt: float = 0, zoom: float = 0, seed: int = 0
) -> np.ndarray:
    """Apply an independent, uniformly random similarity transform to each image.

    Parameters
    ----------
    images : array-like of shape (n_images, height, width)
        Floats from 0 to 1, or uint8.
    shift : float, default=0
        The maximum translation along each axis, as a fraction of the width.
    tilt : float, default=0
        The maximum rotation, in degrees.
    zoom : float, default=0
        The maximum relative change of scale.
    seed : int, default=0
        Seeds the transforms.

    Returns
    -------
    warped : float64 ndarray of shape (n_images, height, width)
        Values from 0 to 1. Edge pixels are repeated.
    """
    images = check_images(images)
    for name, value in {"shift": shift, "tilt": tilt, "zoom": zoom}.items():
        check_number(name, value)
    check_integer("seed", seed, min_val=0)
    n_images, height, width = images.shape
    centre = (np.array([height, width]) - 1) / 2
    factors = np.random.RandomState(seed).uniform(-1, 1, (n_images, 4))
    warped = np.empty(images.shape)
    for index, (row_factor, column_factor, tilt_factor, zoom_factor) in enumerate(factors):
        angle = np.radians(tilt * tilt_factor)
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = rotation / (1 + zoom * zoom_factor)
        translation = shift * width * np.array([row_factor, column_factor])
        offset = centre - matrix @ centre + translation
        affine_transform(
            images[index], matrix, offset, output=warped[index], order=1, mode="nearest"
        )
    return warped

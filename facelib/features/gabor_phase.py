"""Binary Gabor phase codes, and their patch-wise matching with a local search.

As in Daugman's iris codes, each filter contributes two bits: the quadrant of its complex response.
Hamming distances are exact, and therefore identical on every machine.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import uintp
from numba.extending import intrinsic
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageTransform

from facelib._jit import jit_cached
from facelib.features.gabor import GaborJets

WORKING_SIZE = (96, 80)
PROBE_GRID = (48, 40)
GALLERY_GRID = (24, 20)
PATCH_SHAPE = (6, 4)  # Gallery grid points that shift together in the search.
BITS_PER_POINT = 32
BITS_PER_PATCH = BITS_PER_POINT * PATCH_SHAPE[0] * PATCH_SHAPE[1]
WORDS_PER_PATCH = BITS_PER_PATCH // 64
BLOCK_SIZE = 384  # Gallery views that are matched at a time, so that they stay in the CPU cache.
MIN_RESPONSE = 1e-9  # A smaller response is rounding noise from a flat region.
WARP_MARGIN = 16  # Pixels of edge padding around an image that is rotated or zoomed.


class View(NamedTuple):
    """A geometric augmentation of a gallery image, with its rotation in degrees."""

    rotation: float = 0
    zoom: float = 1.0
    is_mirrored: bool = False


def resize_to_working_size(images: np.ndarray) -> np.ndarray:
    """Resize images bilinearly to 96×80.

    Parameters
    ----------
    images : ndarray of shape (n_images, height, width)
        Greyscale images.

    Returns
    -------
    resized : ndarray of shape (n_images, 96, 80)
        The images in float64.
    """
    resized = [
        _to_pillow(image).resize(WORKING_SIZE[::-1], Image.Resampling.BILINEAR) for image in images
    ]
    return np.array(resized, dtype=float)


def _to_pillow(image: np.ndarray) -> Image.Image:
    return Image.fromarray(image.astype(np.float32))


def encode_phase(images: np.ndarray, points: tuple[int, int]) -> np.ndarray:
    """Quantise the Gabor phase on a grid of points.

    Parameters
    ----------
    images : ndarray of shape (n_images, height, width)
        Greyscale float images.
    points : tuple of int
        The (n_rows, n_columns) of the sampling grid.

    Returns
    -------
    codes : uint32 ndarray of shape (n_images, n_rows, n_columns)
        Two bits for each of 8 orientations at 2 scales.
    """
    responses = GaborJets(points, scales=(0, 2), sigma=3.6).responses(images)
    is_positive = responses.view(images.dtype) > MIN_RESPONSE
    return np.packbits(is_positive).view(np.uint32).reshape(len(images), *points)


def encode_views(images: np.ndarray, views: Sequence[View]) -> np.ndarray:
    """Encode the phase of augmented copies of gallery images.

    Parameters
    ----------
    images : ndarray of shape (n_images, 96, 80)
        Images at the working size.
    views : list of View
        The augmentations.

    Returns
    -------
    codes : uint32 ndarray of shape (n_images, n_views, 24, 20)
        The phase codes on the gallery grid.
    """
    margin = (WARP_MARGIN, WARP_MARGIN)
    padded = np.pad(images, ((0, 0), margin, margin), mode="edge")
    pillow_images = [_to_pillow(image) for image in padded]
    codes = []
    for view in views:
        transform = _make_affine_transform(view)
        warped = [
            image.transform(WORKING_SIZE[::-1], transform, resample=Image.Resampling.BILINEAR)
            for image in pillow_images
        ]
        codes.append(encode_phase(np.array(warped, dtype=float), GALLERY_GRID))
    return np.stack(codes, axis=1)


def _make_affine_transform(view: View) -> ImageTransform.AffineTransform:
    """Return the map from the coordinates of a view to those of the padded image."""
    angle = np.radians(view.rotation)
    cos, sin = np.round([np.cos(angle), np.sin(angle)], 9)
    axis_signs = [-1, 1] if view.is_mirrored else [1, 1]
    matrix = np.array([[cos, -sin], [sin, cos]]) * axis_signs / view.zoom
    centre = np.array(WORKING_SIZE[::-1]) / 2
    # A shift of one pixel makes the gallery grid coincide with points of the probe grid.
    offset = WARP_MARGIN + centre + (matrix * (1 - centre)).sum(axis=1)
    return ImageTransform.AffineTransform(np.column_stack([matrix, offset]).ravel().tolist())


def pack_patches(codes: np.ndarray) -> np.ndarray:
    """Rearrange phase codes into patches of 64-bit words.

    Parameters
    ----------
    codes : uint32 ndarray of shape (..., 24, 20)
        Phase codes on the gallery grid.

    Returns
    -------
    patches : uint64 ndarray of shape (n_patches, n_words, n_codes)
        The leading axes of `codes` are flattened into the last axis.
    """
    n_patch_rows = GALLERY_GRID[0] // PATCH_SHAPE[0]
    n_patch_columns = GALLERY_GRID[1] // PATCH_SHAPE[1]
    blocks = codes.reshape(-1, n_patch_rows, PATCH_SHAPE[0], n_patch_columns, PATCH_SHAPE[1])
    words = blocks.swapaxes(2, 3).reshape(len(blocks), -1).view(np.uint64)
    return words.T.reshape(-1, WORDS_PER_PATCH, len(blocks)).copy()


def match_patches(probe_code: np.ndarray, gallery_patches: np.ndarray, search: int) -> np.ndarray:
    """Score one probe against gallery images.

    Each patch contributes its fraction of equal bits, at its best view and shift.

    Parameters
    ----------
    probe_code : uint32 ndarray of shape (48, 40)
        The probe's phase code.
    gallery_patches : uint64 ndarray of shape (n_patches, n_words, n_images, n_views)
        The gallery's packed codes.
    search : int
        The maximum vertical shift, in points of the probe grid. The horizontal one is twice as
        large, since yaw varies more than pitch.

    Returns
    -------
    scores : ndarray of shape (n_images,)
        The mean of the squared fractions, which emphasises the patches that match.
    """
    n_patches, n_words, _, n_views = gallery_patches.shape
    padded = np.pad(probe_code, [(search, search), (2 * search, 2 * search)], mode="edge")
    shifted_codes = sliding_window_view(padded, PROBE_GRID)[..., 1::2, 1::2]
    distances = _compute_min_hamming_distances(
        pack_patches(shifted_codes), gallery_patches.reshape(n_patches, n_words, -1), n_views
    )
    n_equal_bits = BITS_PER_PATCH - distances
    return np.square(n_equal_bits).sum(axis=0) / (n_patches * BITS_PER_PATCH**2)


def _define_popcount(typing_context: Any, word_type: Any) -> Any:
    """Expose the CPU's population count instruction, which numba lacks."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return word_type(word_type), generate_code


_popcount: Any = intrinsic(_define_popcount)


@jit_cached
def _compute_min_hamming_distances(
    probe_patches: np.ndarray, gallery_patches: np.ndarray, n_views: int
) -> np.ndarray:
    """Return the minimum over shifts and views, with shape (n_patches, n_images)."""
    n_patches, _, n_codes = gallery_patches.shape
    min_distances = np.full((n_patches, n_codes // n_views), BITS_PER_PATCH)
    block_distances = np.empty(BLOCK_SIZE, np.uint64)
    for patch in range(n_patches):
        probe = probe_patches[patch]
        gallery = gallery_patches[patch]
        for start in range(0, n_codes, BLOCK_SIZE):
            block_length = min(BLOCK_SIZE, n_codes - start)
            block_distances[:] = BITS_PER_PATCH
            for shift in range(probe.shape[1]):
                for k in range(uintp(block_length)):  # Unsigned indices skip wrap-around checks.
                    distance = np.uint64(0)
                    for word in range(WORDS_PER_PATCH):
                        distance += _popcount(probe[word, shift] ^ gallery[word, uintp(start) + k])
                    block_distances[k] = min(block_distances[k], distance)
            for k in range(block_length):
                image = (start + k) // n_views
                view_distance = np.int64(block_distances[k])
                min_distances[patch, image] = min(min_distances[patch, image], view_distance)
    return min_distances

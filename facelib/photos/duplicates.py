"""Detection of copies of one image, even if they were re-encoded or resized."""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from facelib.photos.preprocessing import ProcessedImage

DESCRIPTOR_SIZE = 12  # A quarter-size copy of a face crop has no finer detail.
# Copies' unit descriptors are mostly within 0.04 of each other, and distinct shots rarely within
# 0.08. This is the cosine at a distance of 0.06.
MIN_COSINE = 1 - 0.06**2 / 2
MAX_CANDIDATES = 5  # A shared background makes all descriptors similar.
BLOCK_SIZE = 256  # Rows of the similarity matrix that are computed at a time.
# The pixel comparison averages over this many pixels of the smaller image, against JPEG noise.
COMPARISON_REDUCTION = 3
MAX_COMPARISON_SIZE = 128
MAX_PIXEL_DIFFERENCE = 8  # In grey levels.


def find_duplicate_groups(images: Mapping[str, ProcessedImage]) -> list[list[str]]:
    """Group the images that are copies of one another.

    An image is compared only with the first of each group, so that a gradual change, as in a
    video, does not chain into one group.

    Parameters
    ----------
    images : dict of str to ProcessedImage
        The images by path.

    Returns
    -------
    groups : list of list of str
        The paths in each group of two or more.
    """
    paths = sorted(images, key=lambda path: images[path].full_size, reverse=True)
    descriptors = np.array([_compute_descriptor(images[path].thumbnail) for path in paths])
    groups: dict[int, list[str]] = {}
    is_first_of_group = np.zeros(len(paths), bool)
    for index, path in enumerate(paths):
        if index % BLOCK_SIZE == 0:
            stop = index + BLOCK_SIZE
            block_cosines = descriptors[index:stop] @ descriptors[:stop].T
        cosines = block_cosines[index % BLOCK_SIZE, :index]
        candidates = np.flatnonzero((cosines > MIN_COSINE) & is_first_of_group[:index])
        for candidate in candidates[np.argsort(-cosines[candidates])][:MAX_CANDIDATES]:
            if _are_copies(images[paths[candidate]], images[path]):
                groups[candidate].append(path)
                break
        else:
            groups[index] = [path]
            is_first_of_group[index] = True
    return [group for group in groups.values() if len(group) > 1]


def _are_copies(first: ProcessedImage, second: ProcessedImage) -> bool:
    """Compare every region, since shots against one background differ only in the face."""
    min_side_length = min(*first.full_size, *second.full_size)
    size = np.clip(min_side_length // COMPARISON_REDUCTION, DESCRIPTOR_SIZE, MAX_COMPARISON_SIZE)
    first_pixels = _downsample_and_centre(first.thumbnail, size)
    second_pixels = _downsample_and_centre(second.thumbnail, size)
    contrast_ratio = np.linalg.norm(first_pixels) / np.linalg.norm(second_pixels)
    differences = np.abs(first_pixels - contrast_ratio * second_pixels)
    # Distinct images that are nearly black differ by only a few grey levels.
    tolerance = min(MAX_PIXEL_DIFFERENCE, first_pixels.std())
    return bool(differences.max() <= tolerance)


def _compute_descriptor(thumbnail: Image.Image) -> np.ndarray:
    """Return a unit vector that is invariant to brightness and contrast."""
    pixels = _downsample_and_centre(thumbnail, DESCRIPTOR_SIZE)
    return pixels / np.linalg.norm(pixels)


def _downsample_and_centre(thumbnail: Image.Image, size: int) -> np.ndarray:
    resized = thumbnail.resize((size, size), Image.Resampling.BILINEAR)
    pixels = np.frombuffer(resized.tobytes(), np.uint8)
    return pixels - (pixels.sum() / pixels.size - 1e-6)  # The offset keeps the norm above 0.

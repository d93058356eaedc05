import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import local_binary_pattern

from facelib import LocalBinaryPatterns
from facelib.features.lbp import compute_patterns


def convert_to_uint8(image):
    return (255 * image).round().astype(np.uint8)


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_compute_patterns_matches_scikit_image(orl_subset, radius):
    image = orl_subset.images[3].astype(float)
    expected = local_binary_pattern(convert_to_uint8(image), 8, radius)
    actual = compute_patterns(image, radius)
    assert np.mean(actual == expected) > 0.999  # Ties may round either way.


def test_cell_histograms_match_scikit_image(orl_subset):
    image = orl_subset.images[3, :, :90].astype(float)
    patterns = local_binary_pattern(convert_to_uint8(image), 8, 1, "nri_uniform").astype(int)
    histograms = LocalBinaryPatterns(1, (2, 3)).transform([image]).reshape(2, 3, 59)
    for row, column in np.ndindex(2, 3):
        cell = patterns[56 * row : 56 * (row + 1), 30 * column : 30 * (column + 1)]
        expected = np.bincount(cell.ravel(), minlength=59) / cell.size
        actual = histograms[row, column] ** 2
        # The two libraries order the bins differently.
        np.testing.assert_allclose(np.sort(actual), np.sort(expected), atol=1e-3)


@given(
    height=st.integers(1, 30),
    width=st.integers(1, 30),
    cells_per_side=st.integers(1, 9),
    radius=st.integers(1, 4),
)
def test_histograms_count_each_pixel_once(height, width, cells_per_side, radius):
    images = np.random.default_rng(0).random((1, height, width))
    extractor = LocalBinaryPatterns(radius, (cells_per_side, cells_per_side))
    fractions = extractor.transform(images) ** 2
    assert fractions.sum() == pytest.approx(cells_per_side**2)

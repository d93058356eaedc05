from itertools import product

import numpy as np

from facelib import LocalSamples

IMAGES = np.random.default_rng(0).random((1, 12, 8))


def extract_reference_windows():
    """Return the flattened 3×3 window at each point of a 3×2 grid."""
    windows = [
        IMAGES[0, row - 1 : row + 2, column - 1 : column + 2].ravel()
        for row, column in product((2, 6, 10), (2, 6))
    ]
    return np.array(windows)


def test_method_1_returns_intensities():
    actual = LocalSamples((3, 2), half_width=1, method=1).transform(IMAGES)[0]
    np.testing.assert_array_equal(actual, extract_reference_windows())


def test_method_2_returns_differences_from_centre_pixel():
    windows = extract_reference_windows()
    centres = windows[:, 4]
    expected = centres[:, None] - windows
    expected[:, 4] = centres
    actual = LocalSamples((3, 2), half_width=1, method=2).transform(IMAGES)[0]
    np.testing.assert_array_equal(actual, expected)

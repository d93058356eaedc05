from functools import partial

import numpy as np
import pytest

from facelib.study import jitter, relight

WHITE_IMAGES = np.ones((1, 21, 21))
IMPULSES = np.pad(np.ones((50, 1, 1)), ((0, 0), (10, 10), (10, 10)))
RECTANGLES = np.pad(np.ones((50, 11, 41)), ((0, 0), (25, 25), (10, 10)))


@pytest.mark.parametrize(
    "distort", [partial(jitter, shift=0.05, tilt=5), partial(relight, azimuth=40, elevation=10)]
)
def test_distortion_of_uint8_equals_distortion_of_floats(orl_subset, distort):
    images = orl_subset.images[:3]
    pixels = (255 * images).round().astype(np.uint8)
    np.testing.assert_array_equal(distort(pixels), distort(images))


def test_relight_with_positive_azimuth_illuminates_left_side():
    actual = relight(WHITE_IMAGES, azimuth=80, elevation=0)[0]
    assert actual[10, 2] > 0.5
    assert actual[10, 18] < 0.05


def test_relight_with_positive_elevation_illuminates_top():
    actual = relight(WHITE_IMAGES, azimuth=0, elevation=80)[0]
    assert actual[1, 10] > 0.5
    assert actual[19, 10] < 0.05


def test_jitter_with_defaults_is_identity():
    np.testing.assert_array_equal(jitter(IMPULSES), IMPULSES)


def test_jitter_shift_bounds_translation():
    centroid_columns = jitter(IMPULSES, shift=0.2).sum(axis=1) @ np.arange(21)
    max_translation = abs(centroid_columns - 10).max()
    assert 3 < max_translation <= 0.2 * 21


def test_jitter_zoom_bounds_scale():
    areas = jitter(RECTANGLES, zoom=0.2).sum(axis=(1, 2))
    scales = np.sqrt(areas / RECTANGLES[0].sum())
    assert 0.79 < scales.min() < 0.85
    assert 1.15 < scales.max() < 1.21


def test_jitter_tilt_bounds_rotation():
    column_offset = 15
    columns = jitter(RECTANGLES, tilt=10)[:, :, 30 + column_offset]
    row_offsets = columns @ np.arange(-30, 31) / columns.sum(axis=1)
    max_angle = np.degrees(np.arctan(abs(row_offsets).max() / column_offset))
    assert 8 < max_angle < 10.5

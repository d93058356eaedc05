from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelib.features.gabor_phase import (
    GALLERY_GRID,
    PROBE_GRID,
    View,
    encode_phase,
    encode_views,
    match_patches,
    pack_patches,
    resize_to_working_size,
)


@pytest.fixture(scope="module")
def images(orl_subset):
    """One image at the working size."""
    return resize_to_working_size(orl_subset.images[:1])


def pack_gallery(gallery_codes):
    patches = pack_patches(gallery_codes)
    return patches.reshape(*patches.shape[:2], len(gallery_codes), -1)


def compute_bit_agreement(first_code, second_code):
    return 1 - np.bitwise_count(first_code ^ second_code).mean() / 32


def compute_reference_score(probe_code, view_codes):
    """Search every view and every shift of each patch, for search=1."""
    best_agreements = []
    for patch_row, patch_column in np.ndindex(4, 5):
        rows = 6 * patch_row + np.arange(6)
        columns = 4 * patch_column + np.arange(4)
        agreements = []
        for row_shift, column_shift, view_code in product(range(-1, 2), range(-2, 3), view_codes):
            probe_rows = (2 * rows + 1 + row_shift).clip(0, 47)
            probe_columns = (2 * columns + 1 + column_shift).clip(0, 39)
            probe_patch = probe_code[np.ix_(probe_rows, probe_columns)]
            gallery_patch = view_code[np.ix_(rows, columns)]
            agreements.append(compute_bit_agreement(probe_patch, gallery_patch))
        best_agreements.append(max(agreements))
    return np.mean(np.square(best_agreements))


def test_match_patches_matches_exhaustive_search():
    rng = np.random.default_rng(0)
    probe_code = rng.integers(0, 2**32, PROBE_GRID, np.uint32)
    gallery_codes = rng.integers(0, 2**32, (80, 5, *GALLERY_GRID), np.uint32)
    actual = match_patches(probe_code, pack_gallery(gallery_codes), search=1)
    for image_index in (0, 76, 79):  # The views of image 76 straddle two blocks.
        expected = compute_reference_score(probe_code, gallery_codes[image_index])
        assert actual[image_index] == pytest.approx(expected)


def test_match_patches_search_compensates_translation(orl_subset):
    images = orl_subset.images[:1].astype(float)
    gallery_patches = pack_gallery(encode_views(images[:, 8:104, 6:86], [View()]))
    shifted_code = encode_phase(images[:, 4:100, 8:88], PROBE_GRID)[0]
    assert match_patches(shifted_code, gallery_patches, search=0).item() < 0.4
    assert match_patches(shifted_code, gallery_patches, search=3).item() > 0.8


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_encode_views_matches_probe_code(images, is_mirrored):
    probes = images[..., ::-1].copy() if is_mirrored else images
    expected = encode_phase(probes, PROBE_GRID)[0, 1::2, 1::2]
    actual = encode_views(images, [View(is_mirrored=is_mirrored)])[0, 0]
    assert compute_bit_agreement(actual[4:-4, 4:-4], expected[4:-4, 4:-4]) > 0.999


@given(gain=st.floats(0.05, 20), offset=st.floats(-1, 1))
def test_encode_phase_is_invariant_to_gain_and_offset(images, gain, offset):
    expected = encode_phase(images, GALLERY_GRID)
    actual = encode_phase(gain * images + offset, GALLERY_GRID)
    assert compute_bit_agreement(actual, expected) > 0.9999


@given(gain=st.floats(0.05, 20), offset=st.floats(-1, 1))
def test_encode_phase_flips_bits_of_negative_image(images, gain, offset):
    original_code = encode_phase(images, GALLERY_GRID)
    negative_code = encode_phase(offset - gain * images, GALLERY_GRID)
    assert compute_bit_agreement(negative_code, original_code) < 0.0001

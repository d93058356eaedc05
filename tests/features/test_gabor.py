import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelib import GaborJets


def compute_reference_response(image, row, column, wave_number, angle, sigma, pad_mode):
    """Convolve one pixel with the published kernel, without separating it."""
    radius = int(np.ceil(3 * sigma / wave_number - 1e-9))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    precision = wave_number**2 / sigma**2
    envelope = precision * np.exp(-precision * (x**2 + y**2) / 2)
    wave = np.exp(1j * wave_number * (x * np.cos(angle) + y * np.sin(angle)))
    kernel = envelope * (wave - np.average(wave, weights=envelope))
    padded = np.pad(image, radius, pad_mode)
    return (padded[radius + row - y, radius + column - x] * kernel).sum()


@pytest.mark.parametrize(
    ("orientations", "spacing", "sigma", "edge"),
    [(8, 2**0.5, 2 * np.pi, "reflect"), (5, 2, np.pi, "reflect"), (2, 2**0.5, 4, "constant")],
)
def test_responses_match_convolution_with_published_kernel(orientations, spacing, sigma, edge):
    images = np.random.default_rng(0).random((9, 30, 21))
    extractor = GaborJets((3, 3), 5, orientations, spacing, sigma, edge)
    pad_mode = "symmetric" if edge == "reflect" else "constant"
    actual = extractor.responses(images)
    for point, scale, orientation in np.ndindex(actual.shape[1:]):
        row = [5, 15, 25][point // 3]
        column = [3, 10, 17][point % 3]
        wave_number = np.pi / 2 / spacing**scale
        angle = np.pi * orientation / orientations
        expected = compute_reference_response(
            images[8], row, column, wave_number, angle, sigma, pad_mode
        )
        assert actual[8, point, scale, orientation] == pytest.approx(expected, abs=1e-12)
    np.testing.assert_allclose(extractor.transform(images), abs(actual))


def test_kernel_equals_impulse_response():
    impulse = np.pad([[[1.0]]], ((0, 0), (24, 24), (24, 24)))
    expected = GaborJets((49, 49), scales=[2]).responses(impulse)[0, :, 0, 3]
    actual = GaborJets().kernel(2, 3)
    np.testing.assert_allclose(actual.ravel(), expected, atol=1e-12)


@given(offset=st.floats(-1, 1), gain=st.floats(0.1, 5))
def test_jets_are_invariant_to_offset_and_proportional_to_gain(offset, gain):
    images = np.random.default_rng(1).random((1, 40, 33))
    extractor = GaborJets((5, 4))
    expected = gain * extractor.transform(images)
    actual = extractor.transform(gain * images + offset)
    np.testing.assert_allclose(actual, expected)


def test_jets_have_published_shape_and_input_dtype(orl_subset):
    jets = GaborJets().transform(orl_subset.images[:2])
    assert jets.shape == (2, 500, 5, 8)
    assert jets.dtype == np.float32

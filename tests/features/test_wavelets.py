import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from facelib import WaveletChannels

BANDS = ["average", "horizontal", "vertical", "diagonal"]


@given(
    wavelet=st.sampled_from(["haar", "db2", "db4", "bior2.2", "bior4.4"]),
    level=st.integers(1, 3),
    height=st.integers(72, 99),
    width=st.integers(72, 99),
)
def test_channels_match_pywavelets(wavelet, level, height, width):
    images = np.random.default_rng(height).random((2, height, width))
    average, details, *_ = pywt.wavedec2(images, wavelet, "periodization", level)
    expected = np.hstack([average, *details, np.linalg.norm(details, axis=0)]).reshape(2, -1)
    actual = WaveletChannels(wavelet, level, [*BANDS, "detail"]).transform(images)
    np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_inverse_transform_of_all_level_1_bands_reconstructs_images():
    images = np.random.default_rng(0).random((3, 21, 18))
    extractor = WaveletChannels("db2", 1, BANDS).fit(images)
    actual = extractor.inverse_transform(extractor.transform(images))
    np.testing.assert_allclose(actual, images)


def test_inverse_transform_keeps_average_and_discards_detail(orl_subset):
    images = orl_subset.images[:3, :, :88]
    extractor = WaveletChannels().fit(images)
    vectors = extractor.transform(images)
    original_average, original_detail = np.hsplit(vectors, 2)

    reconstructions = extractor.inverse_transform(vectors)
    actual_average, actual_detail = np.hsplit(extractor.transform(reconstructions), 2)
    np.testing.assert_allclose(actual_average, original_average, atol=1e-4)
    assert original_detail.max() > 1e-4
    assert actual_detail.max() < 1e-4


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"level": 5}, "too deep for 112×92 images: wavelet='db2' allows at most 4"),
        ({"level": 0}, "level == 0, must be >= 1"),
        ({"wavelet": "db99x"}, "db99x"),
        ({"channels": "average"}, "must be a list"),
        ({"channels": ["averge"]}, "averge"),
    ],
)
def test_invalid_parameter_raises(orl_subset, params, message):
    with pytest.raises(ValueError, match=message):
        WaveletChannels(**params).fit(orl_subset.images)

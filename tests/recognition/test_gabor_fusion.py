import numpy as np
import pytest

from facelib import recognizer


def test_mirrored_view_matches_features_of_mirrored_image(orl_subset):
    model = recognizer("gabor-fusion")
    images = orl_subset.images[1:2]
    expected = model.describe(images[:, :, ::-1])["magnitudes"][0, 0]
    views = model.describe(images)["magnitudes"][0]
    original_view = views[0]
    mirrored_view = views[3]
    assert np.corrcoef(mirrored_view, expected)[0, 1] > 0.98
    assert np.corrcoef(original_view, expected)[0, 1] < 0.98


@pytest.mark.parametrize(("height", "width"), [(30, 41), (300, 200)])
def test_accuracy_at_other_image_sizes(orl_subset, height, width):
    rows = np.linspace(0, 111, height).astype(int)
    columns = np.linspace(0, 91, width).astype(int)
    images = orl_subset.images[:, rows[:, None], columns]
    model = recognizer("gabor-fusion").fit(images[::2], orl_subset.people[::2])
    assert model.score(images[1::2], orl_subset.people[1::2]) > 0.9


def test_probe_features_give_same_scores_as_gallery_features(orl_subset):
    model = recognizer("gabor-fusion").fit(orl_subset.images[::10], orl_subset.people[::10])
    expected = model.model_.scores(model.describe(orl_subset.images))
    np.testing.assert_allclose(model.scores(orl_subset.images), expected)

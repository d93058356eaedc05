import numpy as np
import pytest

from facelib import recognizer
from facelib.study import evaluate, random_splits


@pytest.mark.parametrize(
    ("name", "min_accuracy"),
    [
        ("fuzzy-face-printed", 92),
        ("fuzzy-face", 92),
        ("eigenfaces", 92),
        ("gabor-som", 98),
        ("lbp", 93),
        ("gabor-fusion", 99),
    ],
)
def test_rank_1_accuracy_on_orl(orl, name, min_accuracy):
    trials = evaluate({name: recognizer(name)}, orl, random_splits(orl.people, 6))
    assert 100 * trials.correct.mean() >= min_accuracy


@pytest.mark.parametrize("name", ["fuzzy-face", "fuzzy-face-printed", "gabor-som", "sampling-som"])
def test_features_of_map_recognizers_are_invariant_to_rounding_error(orl_subset, name):
    images = orl_subset.images[:10].astype(float)
    noise = np.random.default_rng(0).normal(size=images.shape)
    perturbed_images = images * (1 + 1e-15 * noise)
    assert (perturbed_images != images).any()
    model = recognizer(name)
    assert (model.describe(perturbed_images) == model.describe(images)).all()


def test_recognizer_raises_on_unknown_name():
    with pytest.raises(ValueError, match="'fuzzy-face-printed'.*got 'fuzy'"):
        recognizer("fuzy")


def test_recognizer_raises_on_unknown_parameter():
    with pytest.raises(ValueError, match="n_componets"):
        recognizer("eigenfaces", n_componets=3)

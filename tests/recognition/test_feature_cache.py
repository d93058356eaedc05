import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from facelib import Eigenfaces, NearestImage, WaveletChannels
from facelib.recognition.baselines import EigenfaceRecognizer
from facelib.study import evaluate, random_splits

extract_thumbnails = WaveletChannels("haar", 5, ["average"]).transform


class InheritedTopRows(EigenfaceRecognizer):
    """Reads a parameter that the inherited `described_by` omits."""

    def __init__(self, n_rows=1, n_components=10):
        self.n_rows = n_rows
        self.n_components = n_components
        self.lighting = "none"

    def _describe(self, images):
        return images[:, : self.n_rows]


class UndeclaredTopRows(InheritedTopRows):
    """Reads a parameter that its own `described_by` omits."""

    described_by = ()


class AccumulatingClassifier:
    """Has no scikit-learn base class, and keeps the samples of every call of `fit`."""

    def __init__(self):
        self.vectors = []
        self.labels = []

    def fit(self, X, y):
        self.vectors.extend(extract_thumbnails(X))
        self.labels.extend(y)

    def predict(self, X):
        classifier = KNeighborsClassifier(1).fit(self.vectors, self.labels)
        return classifier.predict(extract_thumbnails(X))


def assert_features_are_not_shared(models, faces):
    split = random_splits(faces.people, 1)[0]
    trials = evaluate(dict(enumerate(models)), faces, [split])
    assert np.ptp(trials.groupby("method").correct.mean()) > 0.1
    for index, model in enumerate(models):
        fitted_model = clone(model).fit(faces.images[split.train], faces.people[split.train])
        expected = fitted_model.predict(faces.images[split.test])
        np.testing.assert_array_equal(trials.named[trials.method == index], expected)


def test_extractor_key_distinguishes_fitted_transformers_with_equal_repr(orl):
    noise = np.random.default_rng(0).random((50, 112, 92))
    models = [NearestImage(Eigenfaces(10).fit(X).transform) for X in (orl.images[::2], noise)]
    assert_features_are_not_shared(models, orl)


@pytest.mark.parametrize("estimator_class", [InheritedTopRows, UndeclaredTopRows])
def test_extractor_key_distinguishes_parameter_missing_from_described_by(orl, estimator_class):
    assert_features_are_not_shared([estimator_class(n_rows=1), estimator_class(n_rows=99)], orl)


def test_fit_classifier_copies_classifier_without_base_estimator(orl_subset):
    splits = random_splits(orl_subset.people, 2, 1)
    trials = evaluate({"model": AccumulatingClassifier()}, orl_subset, splits)
    assert 0.5 < trials.correct.mean() < 1


def test_fit_classifier_raises_if_copy_is_already_fitted(orl_subset):
    model = AccumulatingClassifier()
    model.fit(orl_subset.images, orl_subset.people)
    with pytest.raises(ValueError, match="AccumulatingClassifier predicts before it is fitted"):
        evaluate({"model": model}, orl_subset, random_splits(orl_subset.people, 2, 1))

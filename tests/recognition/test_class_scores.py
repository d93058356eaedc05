import numpy as np
import pytest
from sklearn.svm import SVC

from facelib import NearestImage, OnFeatures, WaveletChannels
from facelib.study import evaluate, random_splits, recall


class ReshapedPredictions:
    """Returns each label `n_columns` times. With one column it behaves like CatBoost."""

    def __init__(self, n_columns=1):
        self.n_columns = n_columns

    def fit(self, X, y):
        self.inner_ = NearestImage().fit(X.reshape(len(X), 1, -1), y)

    def predict(self, X):
        y_pred = self.inner_.predict(X.reshape(len(X), 1, -1))
        return np.tile(y_pred[:, None], self.n_columns)


@pytest.mark.parametrize(
    "estimator", [ReshapedPredictions(), OnFeatures(np.asarray, ReshapedPredictions())]
)
def test_column_of_predictions_is_flattened(orl_subset, estimator):
    splits = random_splits(orl_subset.people, 1, 1)
    expected = evaluate({"model": NearestImage()}, orl_subset, splits, measure=recall)
    actual = evaluate({"model": estimator}, orl_subset, splits, measure=recall)
    columns = ["named", "correct", "recall"]
    assert actual[columns].equals(expected[columns])


def test_matrix_of_predictions_raises(orl_subset):
    with pytest.raises(ValueError, match=r"one label for each of 30 samples; got shape \(30, 2\)"):
        evaluate({"model": ReshapedPredictions(2)}, orl_subset, 2)


def test_one_vs_one_scores_are_converted_to_one_vs_rest(orl_subset):
    faces = orl_subset[:30]
    splits = random_splits(faces.people, 2)
    extract_thumbnails = WaveletChannels("haar", 5, ["average"]).transform

    def evaluate_svc(decision_function_shape):
        model = OnFeatures(extract_thumbnails, SVC(decision_function_shape=decision_function_shape))
        return evaluate({"svc": model}, faces, splits)

    assert evaluate_svc("ovo").equals(evaluate_svc("ovr"))

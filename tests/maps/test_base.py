"""Both maps have the interface of scikit-learn's `KMeans`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

from facelib import FSOFM, SOM

IRIS = load_iris(as_frame=True).data


@pytest.fixture(
    params=[SOM((1, 3), random_state=0), FSOFM(3, random_state=0)], ids=["SOM", "FSOFM"]
)
def fitted_map(request):
    return clone(request.param).fit(IRIS)


@parametrize_with_checks([SOM(), FSOFM(), FSOFM(rule="printed")])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def test_transform_and_score_match_k_means_with_same_centres(fitted_map):
    k_means = KMeans(3, random_state=0).fit(IRIS)
    k_means.cluster_centers_ = fitted_map.weights_.copy()
    np.testing.assert_allclose(fitted_map.transform(IRIS), k_means.transform(IRIS))
    assert fitted_map.score(IRIS) == pytest.approx(k_means.score(IRIS))


@pytest.mark.parametrize("method", ["predict", "transform", "score", "quantisation_error"])
def test_reordered_columns_raise(fitted_map, method):
    with pytest.raises(ValueError, match="same order as they were in fit"):
        getattr(fitted_map, method)(IRIS.iloc[:, ::-1])


@given(
    n_rows=st.integers(1, 9),
    n_columns=st.integers(1, 9),
    n_features=st.integers(1, 11),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_bmu_is_first_nearest_node(n_rows, n_columns, n_features, dtype):
    X = np.random.default_rng(n_features).integers(0, 3, (30, n_features)).astype(dtype)
    som = SOM((n_rows, n_columns), epochs=1, random_state=0).fit(X)
    assert som.weights_.dtype == dtype
    assert som.weights_.min() >= 0
    assert som.weights_.max() <= 2

    som.weights_ = som.weights_.round()  # Integer weights make ties exact.
    distances = cdist(X, som.weights_)
    np.testing.assert_array_equal(som.predict(X), distances.argmin(axis=1))
    assert som.quantisation_error(X) == pytest.approx(distances.min(axis=1).mean())

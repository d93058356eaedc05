import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import clone

from facelib import FSOFM, SOM
from facelib.maps._subspace import SubspaceProjection


@given(
    n_samples=st.integers(1, 9),
    rank=st.integers(1, 9),
    n_nodes=st.integers(1, 6),
    scale=st.sampled_from([1e-6, 1, 1e6]),
)
def test_projection_preserves_distances_and_updates(n_samples, rank, n_nodes, scale):
    rng = np.random.default_rng([n_samples, rank, n_nodes])
    X = scale * rng.random((n_samples, rank)) @ rng.random((rank, 30))
    X[-1] = X[0]
    initial_weights = np.vstack([scale * rng.random((n_nodes, 30)), X[:1]])
    tolerances = {"atol": 1e-9 * scale, "rtol": 0}

    projection = SubspaceProjection(X, initial_weights, n_epochs=1000)
    assert projection.X.shape[1] <= min(n_samples, rank + 1)
    actual_distances = cdist(projection.X, projection.initial_weights)
    np.testing.assert_allclose(actual_distances, cdist(X, initial_weights), **tolerances)

    sample_index = n_samples // 2
    expected_weights = 0.7 * initial_weights + 0.3 * X[sample_index]
    projected_weights = 0.7 * projection.initial_weights + 0.3 * projection.X[sample_index]
    actual_weights = projection.inverse_transform(projected_weights)
    np.testing.assert_allclose(actual_weights, expected_weights, **tolerances)


@pytest.mark.parametrize(
    "estimator",
    [
        SOM((3, 4), epochs=20, init="uniform", random_state=0),
        FSOFM(3, 1.2, "printed", max_epochs=50, random_state=0),
    ],
)
def test_projected_training_matches_unprojected_training(estimator, monkeypatch):
    rng = np.random.default_rng(0)
    X = 5 * rng.random((3, 40)).repeat(4, axis=0) + rng.random((12, 40))
    actual = clone(estimator).fit(X).weights_
    monkeypatch.setattr("facelib.maps._subspace.PROJECTION_COST_IN_EPOCHS", np.inf)
    expected = clone(estimator).fit(X).weights_
    assert (actual != expected).any()  # Different rounding shows that the first fit projected.
    np.testing.assert_allclose(actual, expected, rtol=1e-9)

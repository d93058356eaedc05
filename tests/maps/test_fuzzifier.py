import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from facelib import FSOFM, WaveletChannels, critical_m


@pytest.mark.filterwarnings("ignore::facelib.maps.fsofm.CollapseWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rule", ["printed", "batch"])
@pytest.mark.parametrize("dataset", ["faces", "digits"])
def test_codebook_collapses_just_above_critical_m_but_not_just_below(orl, dataset, rule):
    if dataset == "faces":
        vectors = 255 * WaveletChannels().transform(orl.images[::3])
    else:
        vectors = load_digits().data[:150]
    X = np.random.default_rng(0).permutation(vectors)

    def compute_std_ratio(critical_multiple):
        m = 1 + critical_multiple * (critical_m(X, rule) - 1)
        fsofm = FSOFM(60, m, rule, "uniform", max_epochs=100, tol=0, random_state=0).fit(X)
        return np.sqrt(fsofm.weights_.var(axis=0).sum() / X.var(axis=0).sum())

    assert compute_std_ratio(1.15) < 0.01
    assert compute_std_ratio(0.85) > 0.05


def test_codebook_initialised_on_samples_is_stable_above_critical_m(orl_subset):
    X = 255 * WaveletChannels().transform(orl_subset.images)
    assert critical_m(X, "printed") < 2
    fsofm = FSOFM(len(X), 2, "printed", init=X).fit(X)
    np.testing.assert_allclose(fsofm.weights_, X, atol=0.01)


@pytest.mark.parametrize(
    ("n_features", "expected_printed", "expected_batch"),
    [(1, 3, np.inf), (2, 2, np.inf), (4, 1.5, 2), (10, 1.2, 1.25)],
)
def test_critical_m_of_isotropic_samples(n_features, expected_printed, expected_batch):
    X = np.vstack([np.eye(n_features), -np.eye(n_features), np.zeros((1, n_features))])
    assert critical_m(X, rule="printed") == pytest.approx(expected_printed)
    assert critical_m(X, rule="batch") == pytest.approx(expected_batch)


@given(seed=st.integers(0, 99), scale=st.floats(1e-6, 1e6), n_repeats=st.integers(1, 9))
def test_critical_m_is_invariant_to_scale_offset_and_repeated_columns(seed, scale, n_repeats):
    X = np.random.default_rng(seed).normal(size=(20, 6))
    X_transformed = scale * (np.tile(X, n_repeats) + 50)
    assert critical_m(X_transformed, "printed") == pytest.approx(critical_m(X, "printed"))


def test_critical_m_raises_on_identical_samples():
    with pytest.raises(ValueError, match="two samples that differ"):
        critical_m(np.full((3, 2), 0.1))


def test_critical_m_raises_on_unknown_rule():
    with pytest.raises(ValueError, match="rule must be one of"):
        critical_m(np.eye(3), "online")

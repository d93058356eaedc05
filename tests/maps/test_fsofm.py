import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from facelib import FSOFM, WaveletChannels, critical_m
from facelib.maps.fsofm import CollapseWarning

X, INITIAL_WEIGHTS = np.split(np.random.default_rng(0).random((30, 7)), [25])

ignore_collapse = pytest.mark.filterwarnings("ignore::facelib.maps.fsofm.CollapseWarning")
ignore_convergence = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def compute_reference_memberships(x, weights, m):
    """Evaluate equation 2 of the Fuzzy-Face paper for one sample."""
    distances = np.linalg.norm(x - weights, axis=1)
    return np.array([1 / np.sum((distance / distances) ** (2 / (m - 1))) for distance in distances])


def run_reference_batch_epoch(weights, m):
    """Return the weights after one iteration of fuzzy c-means on `X`."""
    memberships = np.array([compute_reference_memberships(x, weights, m) for x in X])
    return np.array([np.average(X, axis=0, weights=column**m) for column in memberships.T])


@ignore_collapse
@pytest.mark.parametrize("m", [1.05, 1.2, 1.37, 2, 3])
def test_printed_rule_matches_reference_loop(m):
    expected = INITIAL_WEIGHTS.copy()
    expected_changes = np.zeros(3)
    for epoch in range(3):
        for x in X:
            memberships = compute_reference_memberships(x, expected, m)
            update = memberships[:, None] * (x - expected)
            expected += update
            expected_changes[epoch] += np.square(update).sum()

    fsofm = FSOFM(5, m, "printed", INITIAL_WEIGHTS, max_epochs=3).fit(X)
    np.testing.assert_allclose(fsofm.weights_, expected, rtol=1e-7)
    np.testing.assert_allclose(fsofm.changes_, expected_changes, rtol=1e-7)
    assert fsofm.n_epochs_ == 3
    assert not fsofm.converged_


@pytest.mark.parametrize("m", [1.05, 1.2, 1.37, 2])
def test_batch_rule_matches_fuzzy_c_means_and_stops_on_net_change(m):
    expected = INITIAL_WEIGHTS
    n_epochs = 0
    change = np.inf
    while change > 1e-9 * expected.var(axis=0).sum():
        previous_weights = expected
        expected = run_reference_batch_epoch(previous_weights, m)
        change = np.square(expected - previous_weights).sum()
        n_epochs += 1

    fsofm = FSOFM(5, m, "batch", INITIAL_WEIGHTS, max_epochs=2000).fit(X)
    np.testing.assert_allclose(fsofm.weights_, expected, rtol=1e-9)
    assert fsofm.n_epochs_ == n_epochs
    assert fsofm.converged_
    expected_memberships = compute_reference_memberships(X[3], expected, m)
    np.testing.assert_allclose(fsofm.memberships(X)[3], expected_memberships)


@ignore_convergence
def test_annealing_starts_at_critical_m_and_perturbs_nodes_before_each_epoch():
    n_annealing_epochs = 6
    target_indices = np.random.RandomState(3).randint(len(X), size=(n_annealing_epochs, 5))
    expected = INITIAL_WEIGHTS
    for epoch in range(10):
        progress = min(epoch / (n_annealing_epochs - 1), 1)
        exponent = np.ceil(3**progress / (critical_m(X) - 1))
        m = 1 + 1 / exponent
        if epoch < n_annealing_epochs:
            expected = expected + 0.1 * (X[target_indices[epoch]] - expected)
        expected = run_reference_batch_epoch(expected, m)

    fsofm = FSOFM(5, init=INITIAL_WEIGHTS, max_epochs=10, tol=0, random_state=3).fit(X)
    np.testing.assert_allclose(fsofm.weights_, expected, rtol=1e-9)
    assert fsofm.m_ == m


@ignore_collapse
@ignore_convergence
@given(
    samples=arrays(st.sampled_from([np.float32, float]), (8, 3), elements=st.integers(-500, 500)),
    m=st.sampled_from([1 + 1e-9, 1.001, 1.05, 1.3, 2, 10]),
    rule=st.sampled_from(["printed", "batch"]),
    init=st.sampled_from(["uniform", "samples"]),
)
def test_memberships_are_distribution_with_maximum_at_bmu(samples, m, rule, init):
    fsofm = FSOFM(4, m, rule, init, max_epochs=4, random_state=0).fit(samples)
    assert np.isfinite(fsofm.weights_).all()

    memberships = fsofm.memberships(samples)
    assert (memberships >= 0).all()
    np.testing.assert_allclose(memberships.sum(axis=1), 1)
    bmu_memberships = memberships[np.arange(8), fsofm.predict(samples)]
    np.testing.assert_array_equal(bmu_memberships, memberships.max(axis=1))


def test_memberships_are_divided_between_nodes_at_zero_distance():
    samples = [[1.0], [5.0]]
    fsofm = FSOFM(3, 1.2, "printed", init=[[1.0], [1.0], [5.0]]).fit(samples)
    assert fsofm.memberships(samples).tolist() == [[0.5, 0.5, 0], [0, 0, 1]]
    assert fsofm.n_epochs_ == 1
    assert fsofm.converged_


@ignore_collapse
@ignore_convergence
def test_rounded_prevents_rounding_error_from_separating_coincident_nodes():
    initial_weights = INITIAL_WEIGHTS[0] + 1e-15 * INITIAL_WEIGHTS

    def compute_codebook_range(rounded):
        fsofm = FSOFM(5, 1.05, "batch", initial_weights, max_epochs=60, tol=-1, rounded=rounded)
        return np.ptp(fsofm.fit(X).weights_, axis=0).max()

    assert compute_codebook_range(rounded=False) > 0.1
    assert compute_codebook_range(rounded=True) == 0


def test_batch_rule_keeps_precision_far_from_origin():
    offset = 1e7
    expected = FSOFM(5, 1.5, "batch", INITIAL_WEIGHTS).fit(X).weights_
    actual = FSOFM(5, 1.5, "batch", INITIAL_WEIGHTS + offset).fit(X + offset).weights_ - offset
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("init", ["samples", "uniform", "small"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e-2, 0), (1e5, 0), (1, 273)])
def test_batch_rule_finds_clusters_at_any_scale_and_offset(scale, offset, init, rounded):
    points, labels = make_blobs(90, centers=[[0, 0], [9, 0], [4, 8]], random_state=0)
    samples = offset + scale * points
    fsofm = FSOFM(3, 1.5, init=init, max_epochs=100, random_state=0, rounded=rounded).fit(samples)
    assert adjusted_rand_score(labels, fsofm.predict(samples)) == 1
    assert fsofm.converged_


@pytest.mark.parametrize(("m", "expected_sizes"), [(2, [40, 50, 60]), (10, [48, 50, 52])])
def test_batch_rule_finds_same_iris_clusters_from_every_seed(m, expected_sizes):
    samples = load_iris().data
    for seed in range(200):
        fsofm = FSOFM(3, m, max_epochs=100, random_state=seed).fit(samples)
        assert sorted(np.bincount(fsofm.predict(samples))) == expected_sizes
        assert fsofm.converged_


def test_defaults_give_pure_nodes_and_no_dead_unit_on_iris():
    samples, species = load_iris(return_X_y=True)
    bmu_indices = FSOFM(random_state=0).fit(samples).predict(samples)
    assert len(set(bmu_indices)) == 40
    majority_counts = [np.bincount(species[bmu_indices == index]).max() for index in range(40)]
    assert sum(majority_counts) >= 143


@given(
    n_clusters=st.integers(2, 6), n_features=st.sampled_from([10, 50, 300]), seed=st.integers(0, 99)
)
def test_defaults_separate_clusters_in_any_dimension(n_clusters, n_features, seed):
    samples, labels = make_blobs(20 * n_clusters, n_features, centers=n_clusters, random_state=seed)
    bmu_indices = FSOFM(3 * n_clusters, random_state=seed).fit(samples).predict(samples)
    for bmu_index in np.unique(bmu_indices):
        assert len(set(labels[bmu_indices == bmu_index])) == 1


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"m": 1}, "m == 1, must be > 1"),
        ({"m": "rising"}, "m, unless it is a number above 1, must be one of 'falling'"),
        ({"m": np.nan}, "m must be finite"),
        ({"rule": "online"}, "rule must be one of"),
        ({"n_nodes": 0}, "n_nodes"),
        ({"init": INITIAL_WEIGHTS[:, :3], "n_nodes": 5}, r"\(5, 7\)"),
        ({"init": "zeros"}, "init, unless it is a 2-D array, must be one of"),
    ],
)
def test_invalid_parameter_raises(params, message):
    with pytest.raises(ValueError, match=message):
        FSOFM(**params).fit(X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rule", ["printed", "batch"])
def test_collapse_warning_reports_critical_m(rule):
    samples = np.random.default_rng(0).random((100, 30))
    message = rf"critical_m\(X\) = {critical_m(samples, rule):.3g}"
    with pytest.warns(CollapseWarning, match=message):
        FSOFM(20, 2, rule, "uniform", random_state=0).fit(samples)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rule", ["printed", "batch"])
def test_collapse_warning_is_absent_below_critical_m(rule):
    samples = np.random.default_rng(0).random((100, 30))
    FSOFM(20, 1.05, rule, "samples", random_state=0).fit(samples)


@pytest.mark.parametrize("learning_rate", [0.3, lambda epoch: 1 / (1 + epoch)])
def test_learning_rate_matches_reference_loop(learning_rate):
    expected = INITIAL_WEIGHTS.copy()
    expected_changes = np.zeros(3)
    for epoch in range(3):
        rate = learning_rate(epoch) if callable(learning_rate) else learning_rate
        for x in X:
            closeness = np.linalg.norm(x - expected, axis=1) ** -4
            update = rate * (closeness / closeness.sum())[:, None] * (x - expected)
            expected += update
            expected_changes[epoch] += np.square(update).sum()

    fsofm = FSOFM(5, 1.5, "printed", INITIAL_WEIGHTS, 3, learning_rate=learning_rate).fit(X)
    np.testing.assert_allclose(fsofm.weights_, expected)
    np.testing.assert_allclose(fsofm.changes_, expected_changes)


@pytest.mark.parametrize(
    ("rule", "learning_rate"),
    [("printed", 0), ("printed", 1.5), ("printed", lambda epoch: 1 - epoch), ("batch", 0.5)],
)
def test_learning_rate_out_of_range_raises(rule, learning_rate):
    with pytest.raises(ValueError, match="learning_rate"):
        FSOFM(5, 1.5, rule, tol=-1, learning_rate=learning_rate).fit(X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(5))
def test_defaults_converge_on_documented_example(orl, seed):
    vectors = WaveletChannels().transform(orl.images) / 8
    assert FSOFM(n_nodes=40, random_state=seed).fit(vectors).converged_


def test_batch_rule_warns_at_max_epochs():
    with pytest.warns(ConvergenceWarning, match="max_epochs=3"):
        FSOFM(5, 1.2, max_epochs=3, random_state=0).fit(X)


@pytest.mark.filterwarnings("error")
def test_printed_rule_stops_silently_at_100_epochs():
    assert FSOFM(5, 1.2, "printed", random_state=0).fit(X).n_epochs_ == 100

import numpy as np
import pytest

from facelib import FSOFM, critical_m
from facelib.recognition.fuzzy_classifier import FuzzyClassifier, ParallelMaps

X = np.array([[0.0, 0], [10, 0], [0, 10], [10, 10], [20, 0]])
Y = np.arange(5)


@pytest.mark.parametrize(
    ("n_correct_by_trial", "expected_trial", "expected_n_trials"),
    [
        ([3, 4, 4, 4], 1, 4),  # A tie keeps the larger m.
        ([3, 4, 2, 5], 1, 3),  # A drop in accuracy ends the search.
        ([4, 5, 5, 5], 1, 2),  # So does perfect accuracy.
        ([2, 2, 3, 4], 3, 4),
    ],
)
def test_recall_selects_fuzzifier_with_best_training_accuracy(
    n_correct_by_trial, expected_trial, expected_n_trials
):
    tried_fuzzifiers = []

    class ScriptedMap(FSOFM):
        """Puts nodes on some of the samples, so that exactly so many are classified correctly."""

        def fit(self, _, y=None):
            self.weights_ = X[: n_correct_by_trial[len(tried_fuzzifiers)]]
            self.m_ = self.m
            tried_fuzzifiers.append(self.m)
            return self

    assert critical_m(X) > 2  # The four candidates are then distinct.
    model = FuzzyClassifier(ScriptedMap(), select_m="recall", random_state=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("facelib.recognition.fuzzy_classifier.MAX_FUZZIFIER", 1.1)
        model.fit(X, Y)

    assert len(tried_fuzzifiers) == expected_n_trials
    assert model.codebook_.m == tried_fuzzifiers[expected_trial]
    assert model.score(X, Y) == n_correct_by_trial[expected_trial] / len(X)


def test_node_label_is_majority_vote():
    fsofm = FSOFM(2, m=1.2, rule="batch", init=[[0.0], [9.0]])
    model = FuzzyClassifier(fsofm).fit([[0], [0.1], [0.2], [9], [9.1]], list("baacc"))
    assert model.predict([[0], [8]]).tolist() == ["a", "c"]
    assert model.decision_function([[0]])[0, 1] == 0  # Class "b" has no node.


def test_dead_unit_has_membership_but_gives_no_prediction():
    fsofm = FSOFM(3, m=1.2, rule="printed", init=[[0.0], [5.0], [9.0]])
    model = FuzzyClassifier(fsofm).fit([[0.0], [9.0]], ["a", "b"])
    memberships = model.memberships([[5.5]])[0]
    assert memberships.argmax() == 1
    assert model.predict([[4.0], [5.5]]).tolist() == ["a", "b"]
    assert model.scores([[5.5]])[0].tolist() == [memberships[0], memberships[2]]

    model.set_params(idle_nodes_answer=True).fit([[0.0], [9.0]], ["a", "b"])
    assert model.scores([[5.5]]).max() == memberships[1]


def test_parallel_maps_train_one_map_on_each_class():
    model = ParallelMaps(FSOFM(1, m=2, rule="batch")).fit([[0], [10], [2], [12]], list("abab"))
    assert [fsofm.weights_.item() for fsofm in model.codebook_.maps] == [1, 11]
    np.testing.assert_allclose(model.scores([[3]]), [[16 / 17, 1 / 17]])

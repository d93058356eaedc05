import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from facelib import Eigenfaces
from facelib.recognition.base import Recognizer
from facelib.recognition.classifiers import NearestNeighbour
from facelib.study import evaluate, random_splits
from facelib.study.comparing.estimators import is_thread_safe


def test_nested_random_state_gets_seed_of_split(orl_subset):
    model = make_pipeline(Eigenfaces(3), ExtraTreesClassifier(1))
    split = random_splits(orl_subset.people, 1)[0]

    def predict_with_seed(seed):
        return evaluate({"tree": model}, orl_subset, [split._replace(seed=seed)]).named

    y_pred = predict_with_seed(1)
    assert predict_with_seed(1).equals(y_pred)
    assert not predict_with_seed(2).equals(y_pred)


@pytest.mark.parametrize(
    ("classifier_class", "expected"), [(NearestNeighbour, True), (LinearSVC, False)]
)
def test_is_thread_safe_depends_on_classifier_of_recognizer_subclass(
    orl_subset, classifier_class, expected
):
    class RowMeansRecognizer(Recognizer):
        described_by = ()

        def _describe(self, images):
            return images.mean(axis=2)

        def _build(self, labels):
            return classifier_class()

    assert is_thread_safe(RowMeansRecognizer(), orl_subset.people) is expected

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import facelib
from facelib import RECOGNIZERS, Faces, OpenSet, recognizer
from facelib.study import is_even, random_splits, split_by_person

LABELS_WITH_GAP = {
    "list-None": ["a", "a", "b", None],
    "list-nan": ["a", "a", "b", np.nan],
    "list-NA": ["a", "a", "b", pd.NA],
    "tuple-NaT": ("a", "a", "b", pd.NaT),
    "object-array": np.array(["a", "a", "b", pd.NA], object),
    "float-array": np.array([1, 1, 2, np.nan]),
    "datetime-array": np.array(["2020", "2020", "2021", "NaT"], "datetime64[Y]"),
    "masked-array": np.ma.array([1, 1, 2, 2], mask=[0, 0, 0, 1]),
    "string-series": pd.Series(["a", "a", "b", None], dtype="string"),
    "str-series": pd.Series(["a", "a", "b", None]),
    "integer-series": pd.Series([1, 1, 2, None], dtype="Int64"),
    "categorical": pd.Categorical(["a", "a", "b", None]),
}
LABEL_CONSUMERS = {
    "fit": lambda images, labels: recognizer("eigenfaces").fit(images, labels),
    "score": lambda images, labels: recognizer("lbp").fit(images, [*"aabb"]).score(images, labels),
    "OpenSet": lambda images, labels: OpenSet(recognizer("eigenfaces")).fit(images, labels),
    "Faces": Faces,
    "random_splits": lambda images, labels: random_splits(labels, 1),
    "split_by_person": lambda images, labels: split_by_person(labels),
    "is_even": lambda images, labels: is_even(labels),
}


@pytest.mark.parametrize("container", LABELS_WITH_GAP)
@pytest.mark.parametrize("consumer", LABEL_CONSUMERS)
def test_missing_label_raises(orl_subset, container, consumer):
    with pytest.raises(ValueError, match="1 of 4 labels are missing.* at index 3"):
        LABEL_CONSUMERS[consumer](orl_subset.images[:4], LABELS_WITH_GAP[container])


def test_label_spelled_nan_is_accepted(orl_subset):
    model = recognizer("eigenfaces").fit(orl_subset.images[:4], ["nan", "nan", "None", "None"])
    assert model.classes_.tolist() == ["None", "nan"]


IMAGE_ESTIMATORS = [
    *(recognizer(name) for name in RECOGNIZERS if not name.startswith("sampling")),
    facelib.NearestImage(),
    facelib.OnFeatures(np.asarray, facelib.SOM((1, 2))),
    OpenSet(facelib.NearestImage()),
    facelib.WaveletChannels(),
    facelib.GaborJets(),
    facelib.LocalSamples(),
    facelib.LocalBinaryPatterns(),
    facelib.Eigenfaces(),
]
VECTOR_ESTIMATORS = [
    facelib.SOM((2, 2)),
    facelib.FSOFM(2),
    facelib.FSOFM(2, rule="printed"),
    facelib.HierarchicalSOM(),
]
PARAMETERS = [
    pytest.param(estimator, name, id=f"{type(estimator).__name__}-{name}")
    for estimator in [*IMAGE_ESTIMATORS, *VECTOR_ESTIMATORS]
    for name in estimator.get_params(deep=False)
    if name != "random_state"
]


@pytest.mark.parametrize(("estimator", "name"), PARAMETERS)
def test_parameter_of_wrong_type_raises_value_error(orl_subset, estimator, name):
    gallery = orl_subset[::3] if isinstance(estimator, OpenSet) else orl_subset[:20:10]
    X = gallery.images
    if isinstance(estimator, facelib.HierarchicalSOM):
        X = facelib.GaborJets().transform(X)
    elif estimator in VECTOR_ESTIMATORS:
        X = X[:, 0]
    for value in ["text", object(), [["a"], 1], {"a": 1}, 1j]:
        with pytest.raises(ValueError, match=name):
            clone(estimator).set_params(**{name: value}).fit(X, gallery.people)

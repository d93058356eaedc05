import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.utils import get_tags

from facelib import RECOGNIZERS, NearestImage, OpenSet, recognizer
from facelib.recognition.base import Recognizer
from facelib.study import evaluate, random_splits


class RandomProjection(Recognizer):
    described_by = ("random_state",)

    def __init__(self, random_state=None):
        self.random_state = random_state

    def _describe(self, images):
        pixels = images[:, ::4, ::4].reshape(len(images), -1)
        return pixels @ np.random.RandomState(self.random_state).normal(size=(pixels.shape[1], 20))


class UndeclaredRandomProjection(RandomProjection):
    described_by = ()


class InheritedRandomProjection(RandomProjection):
    """Has no `described_by` of its own, so its features are not cached."""


class RowMeansSVC(Recognizer):
    described_by = ()

    def _describe(self, images):
        return images.mean(axis=2)

    def _build(self, labels):
        return SVC()


@pytest.fixture(params=list(RECOGNIZERS))
def model(request):
    """Each registered recogniser, unfitted."""
    return recognizer(request.param, random_state=0)


def centre_batch(images):
    return images - images.mean(axis=0)


@pytest.mark.parametrize(
    "estimator_class", [RandomProjection, UndeclaredRandomProjection, InheritedRandomProjection]
)
def test_seeded_extractor_in_evaluate_matches_plain_loop(orl, estimator_class):
    splits = random_splits(orl.people, 3)
    expected = [
        estimator_class(seed).fit(orl.images[train], orl.people[train]).predict(orl.images[test])
        for train, test, seed in splits
    ]
    trials = evaluate({"projection": estimator_class()}, orl, splits)
    np.testing.assert_array_equal(trials.named, np.concatenate(expected))


def test_third_party_classifier_in_evaluate_matches_plain_loop(orl):
    split = random_splits(orl.people, 1, 2)[0]
    model = RowMeansSVC().fit(orl.images[split.train], orl.people[split.train])
    trials = evaluate({"svc": RowMeansSVC()}, orl, [split])
    np.testing.assert_array_equal(trials.named, model.predict(orl.images[split.test]))


@pytest.mark.parametrize(
    "estimator",
    [RandomProjection(), OpenSet(RandomProjection()), NearestImage(centre_batch)],
    ids=["unseeded", "unseeded-in-open-set", "batch-dependent"],
)
def test_fit_raises_on_stateful_extractor(orl_subset, estimator):
    with pytest.raises(ValueError, match="different features for the same image"):
        estimator.fit(orl_subset.images, orl_subset.people)


def test_evaluate_raises_on_batch_dependent_extractor(orl_subset):
    with pytest.raises(ValueError, match="different features for the same image"):
        evaluate({"centred": NearestImage(centre_batch)}, orl_subset, 2)


@pytest.mark.parametrize(
    "estimator", [recognizer("gabor-fusion"), recognizer("eigenfaces", lighting="tan-triggs")]
)
@pytest.mark.parametrize(("gain", "offset"), [(2, -1), (1, -0.5), (255, -128)])
def test_signed_pixels_raise_where_gamma_correction_would_clip(orl_subset, estimator, gain, offset):
    with pytest.raises(ValueError, match="needs black at 0"):
        estimator.fit(gain * orl_subset.images + offset, orl_subset.people)


@pytest.mark.parametrize("name", ["eigenfaces", "fisherfaces", "fuzzy-face", "lbp", "gabor-som"])
def test_signed_pixels_keep_accuracy_without_gamma_correction(orl_subset, name):
    def compute_accuracy(images):
        model = recognizer(name, random_state=0).fit(images[::2], orl_subset.people[::2])
        return model.score(images[1::2], orl_subset.people[1::2])

    assert compute_accuracy(2 * orl_subset.images - 1) == compute_accuracy(orl_subset.images)


@pytest.mark.parametrize("signed_side", ["gallery", "probes"])
def test_signed_pixels_on_one_side_raise(orl_subset, signed_side):
    images = {"gallery": orl_subset.images, "probes": orl_subset.images}
    images[signed_side] = 2 * orl_subset.images - 1
    model = recognizer("eigenfaces").fit(images["gallery"], orl_subset.people)
    with pytest.raises(ValueError, match="floats from 0 to 1"):
        model.predict(images["probes"])


def test_noisy_probes_with_negative_pixels_are_identified(orl_subset):
    model = recognizer("gabor-fusion").fit(orl_subset.images[::2], orl_subset.people[::2])
    probes = orl_subset.images[1::6]
    noisy_probes = probes + np.random.default_rng(0).normal(0, 0.08, probes.shape)
    assert noisy_probes.min() < -0.1
    assert model.score(noisy_probes, orl_subset.people[1::6]) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RECOGNIZERS)
def test_global_pandas_output_does_not_change_scores(orl_subset, name):
    def compute_scores():
        model = recognizer(name, random_state=0).fit(orl_subset.images[::5], orl_subset.people[::5])
        return model.scores(orl_subset.images[1:4])

    expected = compute_scores()
    with config_context(transform_output="pandas"):
        np.testing.assert_allclose(compute_scores(), expected, atol=1e-9)


def test_refit_and_pickle_give_scores_of_fresh_clone(orl_subset, model):
    images = orl_subset.images[::2].copy()
    images.flags.writeable = False
    labels = orl_subset.people[::2]
    expected = clone(model).fit(images, labels).decision_function(orl_subset.images)
    assert expected.shape == (60, 6)

    model.fit(orl_subset.images[:25, :80], orl_subset.people[:25])
    model.fit(images, labels)
    unpickled = pickle.loads(pickle.dumps(model))
    assert (unpickled.decision_function(orl_subset.images) == expected).all()
    expected_labels = unpickled.classes_[expected.argmax(axis=1)]
    np.testing.assert_array_equal(unpickled.predict(orl_subset.images), expected_labels)


def test_probe_scores_are_independent_of_batch(orl_subset, model):
    model.fit(orl_subset.images[::2], orl_subset.people[::2])
    expected = model.decision_function(orl_subset.images[1:2])[0]
    actual = model.decision_function(orl_subset.images[1:41])[0]
    np.testing.assert_allclose(actual, expected, atol=1e-9, equal_nan=False)


@pytest.mark.parametrize("indices", [[0, 10], [0, 1, 10], [0, 1, 2, 3, 10, 11, 20], [0, 1, 2]])
def test_fit_accepts_small_unbalanced_gallery_with_integer_labels(orl_subset, model, indices):
    labels = np.array(indices) // 10
    model.fit(orl_subset.images[indices], labels)
    probes = [orl_subset.images[5], np.zeros((112, 92))]
    assert np.isfinite(model.decision_function(probes)).all()
    assert model.classes_.tolist() == sorted(set(labels))


def test_fit_raises_on_wrong_number_of_labels(orl_subset, model):
    with pytest.raises(ValueError, match=r"shape \(60,\), with one label for each image"):
        model.fit(orl_subset.images, orl_subset.people[:5])


@pytest.mark.parametrize(
    "labels", [[""] * 4, ["a", "b", "b", ""], [1, 2, 2, np.nan], ["a", "b", "b", None]]
)
def test_fit_raises_on_missing_labels(orl_subset, model, labels):
    with pytest.raises(ValueError, match="of 4 labels are missing"):
        model.fit(orl_subset.images[:4], labels)


def test_predict_raises_before_fit(orl_subset, model):
    with pytest.raises(NotFittedError):
        model.predict(orl_subset.images)


def test_predict_raises_one_line_error_on_invalid_images(orl_subset, model):
    images = orl_subset.images
    model.fit(images[::5], orl_subset.people[::5])
    for probes, message in [
        (images * np.nan, "NaN"),
        (images[:, :50], r"size \(112, 92\), as in fit; got \(50, 92\)"),
        (images[0], r"\(n, height, width\)"),
        (images[:0], "empty"),
        ([images[0], images[1, :9]], "one size"),
    ]:
        with pytest.raises(ValueError, match=message) as error_info:
            model.predict(probes)
        assert "\n" not in str(error_info.value)


def test_described_by_lists_every_parameter_that_extractor_reads(orl_subset, model):
    accessed_attributes = set()

    class AttributeSpy(type(model)):
        def __getattribute__(self, name):
            accessed_attributes.add(name)
            return super().__getattribute__(name)

    AttributeSpy(**model.get_params()).describe(orl_subset.images[:1])
    accessed_parameters = accessed_attributes & set(model.get_params())
    assert accessed_parameters <= set(model.described_by)


def test_uint8_images_give_same_scores_as_floats(orl_subset, model):
    images = orl_subset.images
    uint8_images = (255 * images).round().astype(np.uint8)
    model.fit(images[::5], orl_subset.people[::5])
    expected = model.decision_function(images)
    assert (model.decision_function(uint8_images) == expected).all()

    model.fit(uint8_images[::5], orl_subset.people[::5])
    assert (model.decision_function(images) == expected).all()


def test_predict_accepts_dark_probes(orl_subset, model):
    model.fit(orl_subset.images[::5], orl_subset.people[::5])
    assert len(model.predict(orl_subset.images[:2] / 50)) == 2


def test_predict_raises_on_larger_pixel_scale(orl_subset, model):
    images = orl_subset.images
    levels = (255 * images).round()
    model.fit(images[::5], orl_subset.people[::5])
    for probes in (255 * images, levels.astype(int), 257 * levels.astype(np.uint16)):
        with pytest.raises(ValueError, match="floats from 0 to 1, or as uint8"):
            model.predict(probes)


def test_predict_raises_on_smaller_pixel_scale(orl_subset, model):
    levels = (255 * orl_subset.images).round().astype(float)
    model.fit(levels[::5], orl_subset.people[::5])
    with pytest.raises(ValueError, match="floats from 0 to 1, or as uint8"):
        model.predict(orl_subset.images)


def test_binary_decision_function_supports_roc_auc_search(orl_subset, model):
    faces = orl_subset[:20]
    search = GridSearchCV(model, {"lighting": ["none"]}, scoring="roc_auc", cv=2)
    search.fit(faces.images, faces.people)
    assert search.best_score_ > 0.9

    margins = search.decision_function(faces.images)
    assert margins.shape == (20,)
    expected = search.classes_[(margins > 0).astype(int)]
    np.testing.assert_array_equal(search.predict(faces.images), expected)


def test_tags_declare_3d_input(model):
    for estimator in (model, OpenSet(model)):
        input_tags = get_tags(estimator).input_tags
        assert input_tags.three_d_array
        assert not input_tags.two_d_array

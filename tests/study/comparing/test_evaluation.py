"""`evaluate` gives the results of plain `fit` and `predict`, for any classifier and any splits."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import all_estimators

from facelib import (
    RECOGNIZERS,
    Eigenfaces,
    Faces,
    NearestImage,
    OnFeatures,
    OpenSet,
    WaveletChannels,
    recognizer,
)
from facelib.study import Split, evaluate, random_splits, recall, roc

SLOW_CLASSIFIERS = ("GradientBoosting", "LogisticRegressionCV", "GaussianProcess")
INAPPLICABLE_CLASSIFIERS = (
    "CategoricalNB",
    "QuadraticDiscriminantAnalysis",
    "RadiusNeighborsClassifier",
    "SelfTraining",
)

extract_thumbnails = WaveletChannels("haar", 5, ["average"]).transform


class PredictOnlyClassifier(BaseEstimator):
    """Has no scores. It reads only the top rows of an image, so that it makes errors."""

    def fit(self, X, y):
        self.inner_ = NearestImage().fit(X[:, :9], y)
        return self

    def predict(self, X):
        return self.inner_.predict(X[:, :9])


class LowestScoreRecognizer(NearestImage):
    """Overrides `predict` to disagree with its scores."""

    described_by = ("features",)

    def predict(self, X):
        return self.classes_[self.scores(X).argmin(axis=1)]


CLASSIFIERS = {
    "decision_function": make_pipeline(WaveletChannels(), SVC()),
    "predict_proba": make_pipeline(Eigenfaces(2), KNeighborsClassifier(2)),
    "predict-only": PredictOnlyClassifier(),
    "fixed-seed": make_pipeline(Eigenfaces(3), ExtraTreesClassifier(2, random_state=7)),
    "grid-search": GridSearchCV(recognizer("eigenfaces"), {"n_components": [1, 5]}, cv=2),
    "open-set": OpenSet(recognizer("eigenfaces")),
    "threshold": recognizer("gabor-som-printed", threshold=0.93, random_state=0),
    "overridden-predict": LowestScoreRecognizer(),
}


def get_scikit_learn_classifiers():
    classifiers = []
    for name, estimator_class in all_estimators("classifier"):
        if any(part in name for part in (*SLOW_CLASSIFIERS, *INAPPLICABLE_CLASSIFIERS)):
            continue
        try:
            classifiers.append(estimator_class())
        except TypeError:  # A meta-estimator requires an inner estimator.
            continue
    return classifiers


def predict_in_plain_loop(build_model, faces, splits):
    """Return the concatenated predictions of `build_model(seed)` on each split."""
    y_pred = []
    for train, test, seed in splits:
        model = build_model(seed).fit(faces.images[train], faces.people[train])
        y_pred.extend(model.predict(faces.images[test]))
    return y_pred


def centre_in_place(images):
    images -= 0.5
    return images.reshape(len(images), -1)


def build_in_place_pipeline(seed):
    centre = FunctionTransformer(centre_in_place)
    return make_pipeline(centre, StandardScaler(copy=False), SVC(kernel="linear"))


def build_liblinear_pipeline(seed):
    """Return a model whose random number generator is shared by all threads."""
    return make_pipeline(WaveletChannels(), LinearSVC(dual=True, max_iter=20, random_state=0))


def build_search(seed, candidates):
    splitter = StratifiedKFold(2, shuffle=True, random_state=seed)
    pipeline = make_pipeline(WaveletChannels("haar", 6), KNeighborsClassifier())
    return GridSearchCV(pipeline, {"kneighborsclassifier": candidates}, cv=splitter)


def build_search_with_random_splitter(seed):
    return build_search(seed, [KNeighborsClassifier(n_neighbours) for n_neighbours in (1, 3, 5)])


def build_search_with_random_candidate(seed):
    return build_search(seed, [ExtraTreesClassifier(1, random_state=seed)])


@pytest.fixture(scope="module")
def noise_faces(orl_subset):
    """Random images, whose labels can be memorised but not predicted."""
    return replace(orl_subset, images=np.random.default_rng(0).random((60, 24, 24)))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_evaluate_matches_cross_val_predict(orl_subset, name):
    model = CLASSIFIERS[name]
    splitter = StratifiedKFold(2, shuffle=True, random_state=0)
    trials = evaluate({name: model}, orl_subset, splitter).sort_values("image")
    expected = cross_val_predict(model, orl_subset.images, orl_subset.people, cv=splitter)
    np.testing.assert_array_equal(trials.named, expected)
    np.testing.assert_array_equal(trials.correct, expected == orl_subset.people)

    accepted_trials = trials[trials.named != "unknown"]
    np.testing.assert_array_equal(accepted_trials["rank"] == 1, accepted_trials.correct)


def test_evaluate_matches_plain_loop_for_registered_recognizers(orl_subset):
    split = random_splits(orl_subset.people, 1, 1)[0]
    gallery = orl_subset[split.train]
    probes = orl_subset[split.test]
    models = {name: recognizer(name) for name in RECOGNIZERS}
    trials = evaluate(models, orl_subset, [split])
    for name, model in models.items():
        model.set_params(random_state=split.seed).fit(gallery.images, gallery.people)
        expected = model.predict(probes.images)
        rows = trials[trials.method == name]
        np.testing.assert_array_equal(rows.named, expected)
        np.testing.assert_array_equal(rows.correct, expected == probes.people)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn.semi_supervised._label_propagation")
@pytest.mark.parametrize("classifier", get_scikit_learn_classifiers(), ids=repr)
def test_evaluate_matches_plain_loop_for_scikit_learn_classifier(orl_subset, classifier):
    def build_model(seed):
        final_step = clone(classifier)
        if "random_state" in final_step.get_params():
            final_step.set_params(random_state=seed)
        return make_pipeline(FunctionTransformer(extract_thumbnails), final_step)

    splits = random_splits(orl_subset.people, 2)
    trials = evaluate({"model": build_model(seed=None)}, orl_subset, splits)
    assert trials.named.tolist() == predict_in_plain_loop(build_model, orl_subset, splits)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "build_model",
    [
        build_in_place_pipeline,
        build_liblinear_pipeline,
        build_search_with_random_splitter,
        build_search_with_random_candidate,
    ],
)
def test_evaluate_isolates_side_effects_and_seeds_nested_components(orl, build_model):
    faces = orl[:150]
    original_images = faces.images.copy()
    original_filters = list(warnings.filters)
    splits = random_splits(faces.people, 4, 4)

    trials = evaluate({"model": build_model(seed=None)}, faces, splits)
    assert trials.named.tolist() == predict_in_plain_loop(build_model, faces, splits)
    np.testing.assert_array_equal(faces.images, original_images)
    assert warnings.filters == original_filters


def test_evaluate_uses_predict_of_classifier_where_votes_tie(orl):
    def build_model(seed):
        extractor = FunctionTransformer(lambda images: extract_thumbnails(images.astype(float)))
        return make_pipeline(extractor, SVC())

    splits = random_splits(orl.people, 3, 2)
    expected = predict_in_plain_loop(build_model, orl, splits)
    trials = evaluate({"svc": OnFeatures(extract_thumbnails, SVC())}, orl, splits)
    assert trials.named.tolist() == expected

    top_score_columns = trials.filter(like="score of ").idxmax(axis=1)
    assert top_score_columns.str.removeprefix("score of ").tolist() != expected


def test_model_without_scores_ranks_errors_last_and_has_no_roc(orl_subset):
    splits = random_splits(orl_subset.people, 3, 1)
    trials = evaluate({"model": PredictOnlyClassifier()}, orl_subset, splits)
    assert set(trials["rank"]) == {1, 6}
    with pytest.raises(ValueError, match="needs scores"):
        roc(trials)


def test_splits_accept_masks_and_index_lists_with_integer_labels(orl_subset):
    faces = Faces(orl_subset.images[:20], np.arange(20) // 10)
    is_train = np.arange(20) % 2 == 0
    splits = [(is_train, ~is_train), (list(range(0, 20, 2)), list(range(1, 20, 2)))]
    trials = evaluate({"svc": CLASSIFIERS["decision_function"]}, faces, splits).set_index("split")

    mask_trials = trials.loc[0].reset_index(drop=True)
    list_trials = trials.loc[1].reset_index(drop=True)
    pd.testing.assert_frame_equal(mask_trials, list_trials)
    assert mask_trials.correct.all()
    np.testing.assert_array_equal(mask_trials["score of 1"] > 0, mask_trials.person == 1)


def test_splits_accept_number_of_stratified_folds(orl_subset):
    trials = evaluate({"svc": OnFeatures(extract_thumbnails, SVC())}, orl_subset, 5)
    assert sorted(trials.image) == list(range(60))
    assert set(trials.trained) == {8}
    assert trials.split.unique().tolist() == [0, 1, 2, 3, 4]


def test_trials_have_columns_for_factors_metadata_and_scores(orl_subset):
    models = {("eigenfaces", n): recognizer("eigenfaces", n_components=n) for n in (2, 9)}
    protocols = {n: random_splits(orl_subset.people, 2, n) for n in (1, 3)}
    factors = ["algorithm", "components"]
    trials = evaluate(models, orl_subset, protocols, factors=factors, split_factor="images")
    row_counts = trials.groupby(["components", "images", "split"]).size()
    assert row_counts.tolist() == [54, 54, 42, 42] * 2
    assert set(trials.method) == {"eigenfaces, 2", "eigenfaces, 9"}
    assert trials.path.tolist() == orl_subset.meta.path[trials.image].tolist()

    train, test, _ = protocols[3][1]
    model = recognizer("eigenfaces", n_components=9)
    model.fit(orl_subset.images[train], orl_subset.people[train])
    rows = trials.query("components == 9 and images == 3 and split == 1")
    actual_scores = rows[[f"score of {subject}" for subject in model.classes_]]
    np.testing.assert_allclose(actual_scores, model.decision_function(orl_subset.images[test]))
    np.testing.assert_allclose(rows.score, actual_scores.max(axis=1))


def test_impostor_trial_is_correct_only_if_rejected(orl):
    train = range(0, 60, 2)
    test = [*range(1, 60, 2), *range(60, 80)]
    models = {"open": OpenSet(recognizer("gabor-fusion")), "closed": recognizer("eigenfaces")}
    trials = evaluate(models, orl[:80], [(train, test)])
    impostor_trials = trials[~trials.known]
    assert set(impostor_trials.person) == {"s7", "s8"}
    assert set(impostor_trials["rank"]) == {7}
    assert impostor_trials.groupby("method").correct.mean().to_dict() == {"closed": 0, "open": 1}


def test_accuracy_on_noise_shows_no_leakage(noise_faces):
    models = {name: recognizer(name) for name in ["fuzzy-face", "eigenfaces", "gabor-fusion"]}
    trials = evaluate(models, noise_faces, random_splits(noise_faces.people, 4))
    assert trials.groupby("method").correct.mean().max() < 0.4


def test_classifier_is_fitted_on_exactly_training_images(noise_faces):
    fitted_prototypes = []

    def record_prototypes(model, images, labels):
        fitted_prototypes.append(model.model_.prototypes_)
        return {}

    split = random_splits(noise_faces.people, 1)[0]
    evaluate({"pixels": NearestImage()}, noise_faces, [split], measure=record_prototypes)
    expected = noise_faces.images[split.train].reshape(30, -1)
    np.testing.assert_array_equal(fitted_prototypes[0], expected)


def test_queries_replace_probes_but_not_gallery(orl_subset):
    queries = {
        "original": orl_subset.images,
        "other subject": np.roll(orl_subset.images, 10, axis=0),
    }
    splits = random_splits(orl_subset.people, 1)
    trials = evaluate({"pixels": NearestImage()}, orl_subset, splits, queries=queries)
    accuracies = trials.groupby("queries").correct.mean()
    assert accuracies["original"] > 0.9
    assert accuracies["other subject"] < 0.1


def test_queries_with_different_pixel_scale_raise(orl_subset):
    queries = {"8-bit": 255 * orl_subset.images}
    with pytest.raises(ValueError, match=r"images range from \d+ to 2\d\d, but the training"):
        evaluate({"pixels": NearestImage()}, orl_subset, KFold(), queries=queries)


@pytest.mark.parametrize(
    "model", [recognizer("eigenfaces", lighting="tan-triggs"), CLASSIFIERS["predict_proba"]]
)
def test_measure_receives_fitted_model_and_its_gallery(orl_subset, model):
    def measure_training_accuracy(fitted_model, images, labels):
        assert type(fitted_model) is type(model)
        return {"training_accuracy": fitted_model.score(images, labels)}

    split = random_splits(orl_subset.people, 1)[0]
    gallery = orl_subset[split.train]
    expected = (
        clone(model).fit(gallery.images, gallery.people).score(gallery.images, gallery.people)
    )
    trials = evaluate({"model": model}, orl_subset, [split], measure=measure_training_accuracy)
    assert set(trials.training_accuracy) == {expected}


@pytest.mark.filterwarnings("ignore::facelib.maps.fsofm.CollapseWarning")
def test_recall_equals_training_accuracy(orl_subset):
    split = random_splits(orl_subset.people, 1)[0]
    gallery = orl_subset[split.train]
    model = recognizer("fuzzy-face-printed", m=2)  # The codebook collapses, which causes errors.
    trials = evaluate({"model": model}, orl_subset, [split], measure=recall)

    model.set_params(random_state=split.seed).fit(gallery.images, gallery.people)
    expected = model.score(gallery.images, gallery.people)
    assert expected < 1
    assert trials.recall.mean() == pytest.approx(100 * expected)


@pytest.mark.parametrize(
    ("models", "splits", "options", "message"),
    [
        ({("a", 1): NearestImage()}, KFold(), {}, "a name for each part"),
        ({"a": NearestImage()}, KFold(), {"factors": ["person"]}, "cannot be named 'person'"),
        ([NearestImage()], KFold(), {}, "must be a dict"),
        ({"a": NearestImage()}, ([0, 10], [1, 11]), {}, r"list of \(train, test\) pairs"),
        ({"a": NearestImage()}, [([0, 10], [])], {}, "no test image"),
        ({"a": NearestImage()}, [([0, 59], [-1])], {}, "image 59 in both train and test"),
        ({"a": NearestImage()}, [Split(np.arange(31), np.arange(30, 60))], {}, "image 30 in both"),
    ],
)
def test_evaluate_raises_on_invalid_argument(orl_subset, models, splits, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(models, orl_subset, splits, **options)

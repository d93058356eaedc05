"""Fitting one estimator on many subsets of the same images, with features extracted once.

Every estimator is treated as a stateless extractor followed by a classifier. Unless it is a
cacheable `Recognizer`, the extractor is the identity and the classifier is the estimator itself.
"""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from facelib._validation import check_images
from facelib.recognition.base import Recognizer
from facelib.recognition.pair_cache import PairScoreCache

CLASSIFIER_METHODS = ("fit", "predict", "scores", "decision_function")


def is_cacheable(estimator: Any) -> bool:
    """Return whether `estimator` is exactly its `describe` followed by its `_build` classifier.

    An inherited `described_by` is not enough, since a subclass may read more parameters.
    """
    estimator_class = type(estimator)
    if not isinstance(estimator, Recognizer) or "described_by" not in vars(estimator_class):
        return False
    return all(
        getattr(estimator_class, name) is getattr(Recognizer, name) for name in CLASSIFIER_METHODS
    )


def get_extractor_key(
    estimator: Any, seeded_estimator: Any, image: np.ndarray
) -> tuple[Any, ...] | None:
    """Identify a feature extractor, so that estimators with equal keys can share features.

    Parameters
    ----------
    estimator : estimator
        The user's object. Parameters that are not plain values are compared by identity, since
        two arrays or fitted transformers can differ and have the same repr.
    seeded_estimator : estimator
        The clone of it that will be fitted.
    image : ndarray of shape (height, width)
        Any image. Its features expose a parameter that `described_by` omits.

    Returns
    -------
    key : tuple or None
        None for the identity extractor.
    """
    if not is_cacheable(estimator):
        return None
    parameters: list[str | int] = []
    for name in estimator.described_by:
        value = getattr(seeded_estimator, name)
        parameters.append(repr(value) if _is_plain(value) else id(getattr(estimator, name)))
    return type(estimator), tuple(parameters), seeded_estimator.describe(image[None]).tobytes()


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)


def extract_features(estimator: Any, X: Any) -> Any:
    """Return the input of the classifier of `estimator`, with one row for each row of `X`."""
    if not is_cacheable(estimator):
        return X
    images = check_images(X)
    features = estimator.describe(images)
    estimator._check_stateless(images[0], features[0])
    return features


def build_classifier(estimator: Any, y: np.ndarray) -> Any:
    """Return an unfitted copy of the classifier of `estimator`, for a gallery with labels `y`."""
    estimator = clone(estimator, safe=False)
    return estimator._build(y) if is_cacheable(estimator) else estimator


def fit_classifier(
    estimator: Any, features: Any, y: np.ndarray, pair_score_cache: PairScoreCache | None = None
) -> Any:
    """Fit a copy of the classifier of `estimator`.

    Parameters
    ----------
    estimator : estimator
        It is left unchanged.
    features : array-like of shape (n_samples, ...)
        Rows of the result of `extract_features`. The classifier may modify them in place.
    y : ndarray of shape (n_samples,)
        Subject labels.
    pair_score_cache : PairScoreCache, default=None
        Passed on if the classifier's `fit` has a parameter of this name.

    Returns
    -------
    classifier : estimator
        The fitted classifier of features.
    """
    classifier = build_classifier(estimator, y)
    if not hasattr(classifier, "fit"):
        raise ValueError(f"The estimator must have a fit method; got {classifier!r}.")
    if _can_predict(classifier, features[:1].copy()):
        raise ValueError(
            f"A copy of this {type(classifier).__name__} predicts before it is fitted, so it may "
            "have been trained on the test images. Pass an estimator that has never been fitted."
        )
    if has_fit_parameter(classifier, "pair_score_cache"):
        classifier.fit(features, y, pair_score_cache=pair_score_cache)
    else:
        classifier.fit(features, y)
    return classifier


def _can_predict(classifier: Any, features: Any) -> bool:
    try:
        return len(classifier.predict(features)) == len(features)
    except Exception:  # Third-party estimators have no common exception for being unfitted.
        return False


def assemble_estimator(estimator: Any, classifier: Any, X: Any, y: np.ndarray) -> Any:
    """Return the equivalent of `clone(estimator).fit(X, y)`, given its fitted classifier."""
    if not is_cacheable(estimator):
        return classifier
    return clone(estimator, safe=False)._set_fitted(classifier, check_images(X), y)

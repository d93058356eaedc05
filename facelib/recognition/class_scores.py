"""Predictions and class scores from any fitted classifier, in one format."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from facelib.recognition.classifiers import ScoreClassifier


def get_classes(classifier: Any, y: np.ndarray) -> np.ndarray:
    """Return the labels of the score columns of a classifier that was fitted on `y`."""
    return np.asarray(classifier.classes_) if hasattr(classifier, "classes_") else np.unique(y)


def compute_class_scores(classifier: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """Score each sample against each class.

    Parameters
    ----------
    classifier : estimator
        A fitted classifier, pipeline or parameter search.
    X : array-like of shape (n_samples, ...)
        Its input.
    classes : ndarray of shape (n_classes,)
        The result of `get_classes`.

    Returns
    -------
    scores : ndarray of shape (n_samples, n_classes)
        From `decision_function`, or else `predict_proba`, or else NaN. A binary decision value d
        becomes (-d, d).
    """
    classifier, X = _advance_to_final_step(classifier, X)
    if _inherits_method(classifier, "decision_function"):
        return classifier.scores(X)
    if hasattr(classifier, "decision_function"):
        if getattr(classifier, "decision_function_shape", None) == "ovo":
            classifier = copy(classifier).set_params(decision_function_shape="ovr")
        scores = np.asarray(classifier.decision_function(X))
        if len(classes) == 2 and scores.size == len(scores):
            scores = np.column_stack([-scores, scores])
    elif hasattr(classifier, "predict_proba"):
        scores = np.asarray(classifier.predict_proba(X))
    else:
        return np.full((np.shape(X)[0], len(classes)), np.nan)
    if scores.shape[1:] != (len(classes),):
        raise ValueError(
            f"{type(classifier).__name__} must return one score for each of {len(classes)} "
            f"classes; got shape {scores.shape}."
        )
    return scores


def predict_labels(classifier: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """Predict one label for each sample.

    Parameters
    ----------
    classifier, X, classes
        As in `compute_class_scores`.

    Returns
    -------
    y_pred : ndarray of shape (n_samples,)
        From `predict`, or else the class with the highest score.
    """
    classifier, X = _advance_to_final_step(classifier, X)
    if not hasattr(classifier, "predict"):
        scores = compute_class_scores(classifier, X, classes)
        if np.isnan(scores).all():
            raise ValueError(f"{type(classifier).__name__} has no predict method, and no scores.")
        return classes[scores.argmax(axis=1)]
    y_pred = np.asarray(classifier.predict(X))
    n_samples = np.shape(X)[0]
    if y_pred.shape not in ((n_samples,), (n_samples, 1)):
        raise ValueError(
            f"{type(classifier).__name__}.predict must return one label for each of {n_samples} "
            f"samples; got shape {y_pred.shape}."
        )
    return y_pred.ravel()


def predict_with_scores(
    classifier: Any, X: Any, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `predict_labels` and `compute_class_scores`, without repeating their shared work."""
    classifier, X = _advance_to_final_step(classifier, X)
    if _inherits_method(classifier, "predict") and _inherits_method(
        classifier, "decision_function"
    ):
        scores = classifier.scores(X)
        return classifier._select_labels(scores), scores
    y_pred = predict_labels(classifier, X.copy(), classes)  # It may modify its input in place.
    return y_pred, compute_class_scores(classifier, X, classes)


def _inherits_method(classifier: Any, name: str) -> bool:
    """Return whether a method is `ScoreClassifier`'s, and hence a function of `scores`."""
    return getattr(type(classifier), name, None) is getattr(ScoreClassifier, name)


def _advance_to_final_step(classifier: Any, X: Any) -> tuple[Any, Any]:
    """Return the classifier inside any searches and pipelines, and its transformed input."""
    if hasattr(classifier, "best_estimator_"):
        return _advance_to_final_step(classifier.best_estimator_, X)
    if type(classifier) is not Pipeline:
        return classifier, X
    for _, transformer in classifier.steps[:-1]:
        if transformer not in (None, "passthrough"):
            X = transformer.transform(X)
    return _advance_to_final_step(classifier[-1], X)

"""Seeding arbitrary estimators, and deciding which of them can train concurrently."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.pipeline import Pipeline

from facelib.recognition.classifiers import ScoreClassifier
from facelib.recognition.feature_cache import build_classifier, is_cacheable


def clone_with_seed(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy in which every nested `random_state` that was None is `seed`."""
    seeded_estimator = clone(estimator, safe=False)
    for component in _iter_components(seeded_estimator):
        if getattr(component, "random_state", seed) is None:
            component.random_state = seed
    return seeded_estimator


def is_thread_safe(estimator: Any, y: np.ndarray) -> bool:
    """Return whether copies of `estimator` may be fitted on labels like `y` in parallel threads.

    A third-party classifier may have process-wide state, such as liblinear's random generator.
    """
    if not is_cacheable(estimator):
        return False
    classifier = build_classifier(estimator, y)
    final_step = classifier[-1] if isinstance(classifier, Pipeline) else classifier
    nested_classifiers = [
        component
        for component in _iter_components(classifier)
        if isinstance(component, ClassifierMixin)
    ]
    return all(isinstance(item, ScoreClassifier) for item in [final_step, *nested_classifiers])


def _iter_components(value: Any) -> Iterator[Any]:
    """Yield `value` and everything in its parameters: steps, splitters, a search's candidates."""
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _iter_components(item)

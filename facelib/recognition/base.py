"""The base class of every recogniser."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from facelib._progress import track_progress
from facelib._validation import check_images, check_labels
from facelib.features.base import ImageEstimator
from facelib.recognition.class_scores import compute_class_scores, get_classes, predict_labels
from facelib.recognition.classifiers import NearestNeighbour, ScoreClassifier

BATCH_SIZE = 64
FEATURE_TOLERANCE = 1e-3  # The relative difference that rounding may cause between two batches.


class Recognizer(ScoreClassifier, ImageEstimator):
    """A stateless feature extractor followed by an ordinary classifier.

    A subclass implements the extractor in `_describe`, and returns the classifier from `_build`.

    Attributes
    ----------
    described_by : tuple of str
        A class attribute that lists the parameters which `_describe` reads. If the subclass itself
        defines it, `evaluate` and `OpenSet` extract each image's features only once.
    model_ : estimator
        The fitted classifier of features.
    classes_ : ndarray of shape (n_subjects,)
        The enrolled subjects.
    """

    described_by: ClassVar[tuple[str, ...]]
    model_: Any

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Enrol a gallery.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images, as floats from 0 to 1 or as uint8.
        y : array-like of shape (n_images,)
            Subject labels.

        Returns
        -------
        self : object
            The fitted recogniser.
        """
        images = check_images(X)
        labels = check_labels(y, len(images))
        classifier = self._build(labels)
        features = self.describe(images)
        self._check_stateless(images[0], features[0])
        classifier.fit(features, labels)
        return self._set_fitted(classifier, images, labels)

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Score each probe against each enrolled subject.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Probes with the size and the pixel scale of the gallery.

        Returns
        -------
        scores : ndarray of shape (n_images, n_subjects)
            Similarities in the order of `classes_`, or NaN if the classifier has no scores.
        """
        return self._classify_probes(compute_class_scores, X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Identify each probe.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Probes with the size and the pixel scale of the gallery.

        Returns
        -------
        y_pred : ndarray of shape (n_images,)
            The predicted subjects.
        """
        return self._classify_probes(predict_labels, X)

    def describe(self, X: ArrayLike) -> np.ndarray:
        """Extract features. This needs no `fit`.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images.

        Returns
        -------
        features : ndarray of shape (n_images, ...)
            The input of the classifier.
        """
        batches = _split_into_batches(check_images(X), "Extracting features")
        return np.concatenate([_run_extractor(self._describe, batch) for batch in batches])

    def _describe(self, images: np.ndarray) -> np.ndarray:
        """Return one row of features for each float64 image, independently of the other images."""
        raise NotImplementedError

    def _describe_probes(self, images: np.ndarray) -> np.ndarray:
        """Return `describe(images)`. An override may omit features that only enrolment reads."""
        return self.describe(images)

    def _build(self, labels: np.ndarray, /) -> Any:
        """Return the unfitted classifier for a gallery with these subject labels."""
        return NearestNeighbour()

    def _set_fitted(self, classifier: Any, images: np.ndarray, labels: np.ndarray) -> Self:
        """Adopt a classifier that was fitted on the features of `images`."""
        self.model_ = classifier
        self.classes_ = get_classes(classifier, labels)
        self._set_image_format(images)
        return self

    def _check_stateless(self, image: np.ndarray, batch_features: np.ndarray) -> None:
        """Raise unless `image` alone has the features that it had within a batch.

        Batches follow the order of the subjects, so any other extractor leaks the labels.
        """
        if not _are_close(self.describe(image[None])[0], batch_features):
            raise ValueError(
                f"The feature extractor of {type(self).__name__} returned different features for "
                "the same image in two calls. It must be deterministic and treat each image "
                "independently: set random_state to an integer, and move any step that learns "
                "from several images into the classifier."
            )

    def _classify_probes(self, classify: Callable[..., np.ndarray], X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "model_")
        batches = _split_into_batches(self._validate_images(X), "Matching probes")
        results = [
            classify(self.model_, self._describe_probes(batch), self.classes_) for batch in batches
        ]
        return np.concatenate(results)


def _run_extractor(extract: Callable[[np.ndarray], Any], images: np.ndarray) -> np.ndarray:
    with config_context(transform_output="default"):
        features = np.asarray(extract(images.astype(float)))
    if features.shape[:1] != images.shape[:1]:
        raise ValueError(
            f"The feature extractor must return one row for each of {len(images)} images; "
            f"got shape {features.shape}."
        )
    return features


def _split_into_batches(images: np.ndarray, description: str) -> Iterable[np.ndarray]:
    if len(images) <= BATCH_SIZE:  # A progress bar would dominate the time of a single probe.
        return [images]
    batches = [images[batch_slice] for batch_slice in gen_batches(len(images), BATCH_SIZE)]
    return track_progress(batches, desc=description)


def _are_close(actual: np.ndarray, expected: np.ndarray) -> bool:
    if actual.dtype.names:
        return all(_are_close(actual[field], expected[field]) for field in actual.dtype.names)
    if actual.dtype.kind not in "fc" or actual.shape != expected.shape:
        return np.array_equal(actual, expected)
    is_finite = np.isfinite(expected)
    error = np.linalg.norm(actual[is_finite] - expected[is_finite])
    return bool(error <= FEATURE_TOLERANCE * np.linalg.norm(expected[is_finite]))

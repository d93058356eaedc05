"""Open-set identification: rejecting probes of subjects who are not enrolled."""

from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted

from facelib._progress import track_progress
from facelib._validation import check_labels, check_number
from facelib.recognition.class_scores import compute_class_scores, get_classes
from facelib.recognition.classifiers import UNKNOWN, ScoreClassifier, mask_rejected
from facelib.recognition.feature_cache import assemble_estimator, extract_features, fit_classifier
from facelib.recognition.named import RECOGNIZERS

N_FOLDS = 5
# A large gallery is calibrated on a sample of about this many subjects and images.
N_SAMPLED_SUBJECTS = 60
N_SAMPLED_IMAGES = 200
QUANTILE_MARGIN = 1.5  # In standard errors, with subjects as the sampling unit.
MAX_DRIFT_RATIO = 0.5  # Score drift relative to the std of the impostor scores.
REMEDY = (
    "Enrol more subjects, or use an estimator that scores each subject by similarity, such as "
    "recognizer('gabor-fusion')."
)


class GalleryTooSmallError(ValueError):
    """The gallery has too few subjects or images to calibrate a threshold."""


class _GalleryFit:
    """The classifier of an estimator, fitted on the masked rows of a gallery's features."""

    def __init__(self, estimator: Any, features: Any, labels: np.ndarray, mask: np.ndarray) -> None:
        self._features = features
        self.classifier = fit_classifier(estimator, _safe_indexing(features, mask), labels[mask])
        self.classes = get_classes(self.classifier, labels[mask])

    def compute_scores(self, mask: np.ndarray) -> np.ndarray:
        """Return the class scores of the masked rows of the same features."""
        features = _safe_indexing(self._features, mask)
        scores = compute_class_scores(self.classifier, features, self.classes)
        if np.isnan(scores).any():
            raise ValueError(
                "estimator must give class scores through decision_function or predict_proba; "
                f"{type(self.classifier).__name__} gives none, or NaN."
            )
        return scores


def compute_threshold(impostor_scores: np.ndarray, n_subjects: int, false_accept: float) -> float:
    """Estimate a score that at most a fraction `false_accept` of new impostors exceed.

    A few subjects may be unusually dissimilar by chance. Two margins allow for that, and both
    depend on the number of subjects, not of images.

    Parameters
    ----------
    impostor_scores : ndarray of shape (n_images,)
        The top score of each image while its subject was excluded from the gallery.
    n_subjects : int
        The number of subjects that those images show.
    false_accept : float
        The target false accept rate.

    Returns
    -------
    threshold : float
        The empirical quantile plus the margins.
    """
    # An impostor has more subjects to match in the full gallery than in a training fold.
    tail_probability = false_accept * (N_FOLDS - 1) / N_FOLDS
    quantile = np.quantile(impostor_scores, 1 - tail_probability, method="weibull")
    quantile_margin = QUANTILE_MARGIN / np.sqrt(n_subjects)
    # The excess of Student's prediction limit over that of a known normal distribution.
    inflation = np.sqrt((n_subjects + 1) / (n_subjects - 1))
    prediction_limit = stats.t.isf(tail_probability, n_subjects - 1) * inflation
    variance_margin = prediction_limit - stats.norm.isf(tail_probability)
    return float(quantile + (quantile_margin + variance_margin) * impostor_scores.std())


@dataclass(eq=False, repr=False)
class OpenSet(ScoreClassifier):
    """Predicts "unknown" unless the top score exceeds a calibrated threshold.

    Calibration uses the gallery itself: each fifth of the subjects in turn is excluded from
    training and presented as impostors. A large gallery is sampled.

    Parameters
    ----------
    estimator : estimator
        A classifier with `decision_function` or `predict_proba`.
    false_accept : float, default=0.05
        The target false accept rate (FAR, or FPIR): the fraction of impostor probes that may be
        identified as an enrolled subject.

    Attributes
    ----------
    estimator_ : estimator
        The classifier, fitted on the whole gallery.
    threshold_ : float
        The score that a probe must exceed.
    impostor_scores_ : ndarray
        The top score of each image that was presented as an impostor.
    """

    estimator: Any
    false_accept: float = 0.05

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Enrol a gallery, and calibrate the threshold.

        Parameters
        ----------
        X : array-like of shape (n_images, ...)
            The input of `estimator`.
        y : array-like of shape (n_images,)
            Subject labels. It takes 5 subjects and 1 / `false_accept` images.

        Returns
        -------
        self : object
            The fitted classifier.

        Raises
        ------
        ValueError
            If the scores depend on the number of subjects, as votes do, or allow no threshold.
        """
        if not hasattr(X, "iloc"):  # A DataFrame keeps its column names.
            X = np.asarray(X)
        labels = check_labels(y, len(X))
        self._check_gallery(labels)

        features = extract_features(self.estimator, X)
        full_fit = _GalleryFit(self.estimator, features, labels, np.ones(len(X), bool))
        is_reference = np.arange(len(X)) % ceil(len(X) / self._min_images) == 0
        reference_scores = full_fit.compute_scores(is_reference)

        threshold = -np.inf
        for is_impostor in self._select_impostor_sets(labels):
            impostor_scores, drift = self._cross_validate(
                features, labels, is_impostor, is_reference, reference_scores
            )
            n_subjects = len(np.unique(labels[is_impostor]))
            candidate = compute_threshold(impostor_scores, n_subjects, self.false_accept)
            threshold = max(threshold, candidate)
        self._check_drift(drift, impostor_scores)
        threshold += drift
        self._check_attainable(threshold, reference_scores)

        self.estimator_ = assemble_estimator(self.estimator, full_fit.classifier, X, labels)
        self.classes_ = full_fit.classes
        self.impostor_scores_ = impostor_scores
        self.threshold_ = threshold
        return self

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Score each probe against each enrolled subject, relative to the threshold.

        Parameters
        ----------
        X : array-like of shape (n_images, ...)
            The input of `estimator`.

        Returns
        -------
        margins : ndarray of shape (n_images, n_subjects)
            Each score minus `threshold_`. A probe is accepted if its top margin is positive.
        """
        check_is_fitted(self, "threshold_")
        return compute_class_scores(self.estimator_, X, self.classes_) - self.threshold_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _select_labels(self, scores: np.ndarray) -> np.ndarray:
        return mask_rejected(super()._select_labels(scores), scores.max(axis=1) > 0)

    @property
    def _min_images(self) -> int:
        return ceil(1 / self.false_accept)

    def _check_gallery(self, labels: np.ndarray) -> None:
        subjects = np.unique(labels)
        n_images = len(labels)
        check_number(
            "false_accept", self.false_accept, min_val=0, max_val=1, include_boundaries="neither"
        )
        if UNKNOWN in subjects.tolist():
            raise ValueError(f"The label {UNKNOWN!r} marks rejected probes: rename that subject.")
        if len(subjects) < N_FOLDS or n_images < self._min_images:
            raise GalleryTooSmallError(
                f"Calibrating false_accept={self.false_accept} needs at least {N_FOLDS} subjects "
                f"and {self._min_images} images; got {len(subjects)} and {n_images}."
            )

    def _select_impostor_sets(self, labels: np.ndarray) -> list[np.ndarray]:
        """Return masks of the images to present as impostors. The highest threshold is used."""
        is_sampled = _sample_impostors(labels)
        if is_sampled.sum() >= self._min_images:
            return [is_sampled]
        # The sample still counts, so that a lower false_accept never lowers the threshold.
        return [is_sampled, np.ones(len(labels), bool)]

    def _cross_validate(
        self,
        features: Any,
        labels: np.ndarray,
        is_impostor: np.ndarray,
        is_reference: np.ndarray,
        reference_scores: np.ndarray,
    ) -> tuple[np.ndarray, float]:
        """Exclude each fold of subjects in turn, and return the impostor scores and the drift.

        The drift is the median change that excluding a fold makes to the second-highest score of
        a reference image. A threshold transfers to the full gallery only if that is small.
        """
        fold_ids = _encode_subjects(labels) % N_FOLDS
        needs_drift = not _is_registered_recognizer(self.estimator)
        top_scores = np.empty(len(labels))
        changes: list[float] = []
        for fold_id in track_progress(np.unique(fold_ids[is_impostor]), desc="Calibrating"):
            is_enrolled = fold_ids != fold_id
            fold_fit = _GalleryFit(self.estimator, features, labels, is_enrolled)
            is_probe = is_impostor & ~is_enrolled
            top_scores[is_probe] = fold_fit.compute_scores(is_probe).max(axis=1)
            if needs_drift and (is_reference & is_enrolled).any():
                fold_scores = fold_fit.compute_scores(is_reference & is_enrolled)
                full_scores = reference_scores[is_enrolled[is_reference]]
                changes.extend(_get_runner_up(fold_scores) - _get_runner_up(full_scores))
        drift = float(np.median(np.abs(changes))) if changes else 0.0
        return top_scores[is_impostor], drift

    def _check_drift(self, drift: float, impostor_scores: np.ndarray) -> None:
        max_drift = MAX_DRIFT_RATIO * impostor_scores.std()
        if not drift <= max_drift:
            raise ValueError(
                f"The scores of estimator={type(self.estimator).__name__} depend on the number of "
                f"subjects: excluding a fifth changes them by {drift:.3g}, and a threshold allows "
                f"at most {max_drift:.3g}. {REMEDY}"
            )

    def _check_attainable(self, threshold: float, reference_scores: np.ndarray) -> None:
        if not reference_scores.max() > threshold:
            raise ValueError(
                f"threshold={threshold:.3g} is not below the highest genuine score, "
                f"{reference_scores.max():.3g}, for estimator={type(self.estimator).__name__}, "
                f"so every probe would be rejected. {REMEDY}"
            )


def _is_registered_recognizer(estimator: Any) -> bool:
    """Return whether the tests establish this exact class's false accept rate directly."""
    return any(type(estimator) is estimator_class for estimator_class, _ in RECOGNIZERS.values())


def _encode_subjects(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _get_runner_up(scores: np.ndarray) -> np.ndarray:
    return np.sort(scores, axis=1)[:, -2]


def _sample_impostors(labels: np.ndarray) -> np.ndarray:
    """Return a mask of evenly spaced images from the first folds."""
    subject_indices = _encode_subjects(labels)
    n_subjects = subject_indices.max() + 1
    n_sampled_folds = ceil(N_FOLDS * N_SAMPLED_SUBJECTS / n_subjects)
    order = np.argsort(subject_indices, kind="stable")
    candidates = order[subject_indices[order] % N_FOLDS < n_sampled_folds]
    step = max(1, len(candidates) // N_SAMPLED_IMAGES)
    # Each subject's first image is included, so that subjects with few images are represented.
    _, first_indices = np.unique(subject_indices[candidates], return_index=True)

    is_sampled = np.zeros(len(labels), bool)
    is_sampled[candidates[::step]] = True
    is_sampled[candidates[first_indices]] = True
    return is_sampled

"""The classifier of `gabor-fusion`: a gated sum of magnitude scores and phase scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import Ridge
from sklearn.utils.validation import check_is_fitted

from facelib._validation import check_bool, check_integer, check_number
from facelib.features import gabor_phase
from facelib.recognition.classifiers import ScoreClassifier, pool_scores_by_class
from facelib.recognition.pair_cache import PairScoreCache, hash_array

GATE_SIMILARITIES = (0.88, 0.96)  # The thumbnail cosines at which the gate weight is 0 and 1.
MIN_VARIANCE = 1e-6


@dataclass(eq=False, repr=False)
class FusionClassifier(ScoreClassifier):
    """Classifies the structured features of `GaborFusion`.

    Parameters
    ----------
    shrinkage, search, shape_weight, texture_weight, gate
        As in `GaborFusion`.

    Attributes
    ----------
    ridge_ : Ridge
        The regression from magnitude features to one-hot labels.
    patches_ : ndarray of shape (n_patches, n_words, n_images, n_views)
        The gallery's phase codes.
    thumbnails_ : ndarray of shape (n_images, n_pixels)
        The gallery's unit-length thumbnails.
    gallery_classes_ : ndarray of shape (n_images,)
        The class index of each gallery image.
    """

    shrinkage: float = 0.5
    search: int = 4
    shape_weight: float = 1.0
    texture_weight: float = 8.0
    gate: bool = True

    def fit(
        self, X: np.ndarray, y: ArrayLike, pair_score_cache: PairScoreCache | None = None
    ) -> Self:
        """Store the gallery's phase codes, and fit the ridge regression.

        Parameters
        ----------
        X : structured ndarray of shape (n_images,)
            The output of `GaborFusion.describe`.
        y : array-like of shape (n_images,)
            Subject labels.
        pair_score_cache : PairScoreCache, default=None
            Shares phase scores with other fits. By default none are stored.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        self._check_parameters()
        self.gallery_classes_ = self._encode_labels(y, len(X))
        self.thumbnails_ = X["thumbnail"].copy()
        patches = gabor_phase.pack_patches(X["gallery_codes"])
        self.patches_ = patches.reshape(*patches.shape[:2], len(X), -1)
        self._gallery_hashes = np.array([hash_array(codes) for codes in X["gallery_codes"]])
        self._pair_score_cache = pair_score_cache
        self.ridge_ = self._fit_ridge(X["magnitudes"])
        return self

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Score each sample against each class; see `ScoreClassifier.scores`."""
        check_is_fitted(self, "ridge_")
        X = np.asarray(X)
        n_classes = len(self.classes_)
        # Ridge.predict would spend longer on validation than on the product.
        coefficients = self.ridge_.coef_.reshape(n_classes, -1)
        regression = X["magnitudes"][:, 0].astype(float) @ coefficients.T + self.ridge_.intercept_
        magnitude_scores = regression - 1 / n_classes
        scores = self.shape_weight * self.compute_gate_weights(X)[:, None] * magnitude_scores
        if self.texture_weight:
            pair_scores = np.array([self._match_phase(code) for code in X["probe_code"]])
            phase_scores = pool_scores_by_class(pair_scores, self.gallery_classes_, n_classes)
            scores += self.texture_weight * phase_scores
        return scores

    def compute_gate_weights(self, X: np.ndarray) -> np.ndarray:
        """Measure how closely each probe's illumination resembles some gallery image's.

        Parameters
        ----------
        X : structured ndarray of shape (n_images,)
            The output of `GaborFusion.describe`.

        Returns
        -------
        weights : ndarray of shape (n_images,)
            The factor on the magnitude score, from 0 to 1.
        """
        if not self.gate:
            return np.ones(len(X))
        max_similarities = (X["thumbnail"] @ self.thumbnails_.T).max(axis=1)
        return np.interp(max_similarities, GATE_SIMILARITIES, (0, 1))

    def _check_parameters(self) -> None:
        check_number("shrinkage", self.shrinkage, min_val=0)
        check_integer("search", self.search, min_val=0)
        check_number("shape_weight", self.shape_weight)
        check_number("texture_weight", self.texture_weight)
        check_bool("gate", self.gate)

    def _fit_ridge(self, magnitudes: np.ndarray) -> Ridge:
        """Fit on every view of every image, with equal total weight for each class."""
        n_classes = len(self.classes_)
        vectors = np.concatenate(magnitudes, dtype=float)
        y_encoded = self.gallery_classes_.repeat(magnitudes.shape[1])
        sample_weight = len(y_encoded) / n_classes / np.bincount(y_encoded)[y_encoded]
        mean_squared_norm = np.vdot(vectors, vectors) / len(vectors)
        total_variance = mean_squared_norm - np.square(vectors.mean(axis=0)).sum()
        alpha = self.shrinkage * max(total_variance, MIN_VARIANCE)
        ridge = Ridge(alpha, copy_X=False, solver="cholesky")
        return ridge.fit(vectors, np.eye(n_classes)[y_encoded], sample_weight=sample_weight)

    def _match_phase(self, probe_code: np.ndarray) -> np.ndarray:
        """Return one probe's phase score against each gallery image."""
        if self._pair_score_cache is None:
            return gabor_phase.match_patches(probe_code, self.patches_, self.search)

        def match_subset(mask: np.ndarray) -> np.ndarray:
            patches = self.patches_ if mask.all() else self.patches_.compress(mask, axis=2)
            return gabor_phase.match_patches(probe_code, patches, self.search)

        probe_key = (hash_array(probe_code), self.search)
        return self._pair_score_cache.get_scores(probe_key, self._gallery_hashes, match_subset)

"""The base class of `SOM` and `FSOFM`: distances to a codebook, and the best-matching unit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from facelib._validation import check_float_array
from facelib.maps._numba_loops import compute_squared_distances, find_bmus


class BaseMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A vector quantiser whose codebook is `weights_`, of shape (n_nodes, n_features)."""

    weights_: np.ndarray

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Find the best-matching unit (BMU) of each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.

        Returns
        -------
        bmu_indices : ndarray of shape (n_samples,)
            The index of the nearest node. The lowest index wins a tie.
        """
        return find_bmus(self._validate_test_data(X), self.weights_)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Compute the Euclidean distance from each sample to each node.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_nodes)
            The distances.
        """
        return np.sqrt(self._compute_squared_distances(X))

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Compute the negative k-means objective.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.
        y : None
            Ignored.

        Returns
        -------
        score : float
            Minus the sum of the squared distances from the samples to their BMUs.
        """
        return -float(np.square(self._compute_bmu_distances(X)).sum())

    def quantisation_error(self, X: ArrayLike) -> float:
        """Compute the mean distance from a sample to its BMU.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.

        Returns
        -------
        error : float
            The quantisation error, in the units of `X`.
        """
        return float(self._compute_bmu_distances(X).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.weights_)

    def _compute_squared_distances(self, X: ArrayLike) -> np.ndarray:
        return compute_squared_distances(self._validate_test_data(X), self.weights_)

    def _compute_bmu_distances(self, X: ArrayLike) -> np.ndarray:
        bmu_indices = self.predict(X)
        residuals = self.weights_[bmu_indices] - np.asarray(X, dtype=float)
        return np.linalg.norm(residuals, axis=1)

    def _validate_vectors(self, X: ArrayLike, reset: bool) -> np.ndarray:
        """Validate `X`. `reset` records its feature count and names instead of checking them."""
        vectors = validate_data(self, X, reset=reset, ensure_all_finite=False)
        return check_float_array(vectors, "X")

    def _validate_test_data(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "weights_")
        return self._validate_vectors(X, reset=False)


def get_codebook(clusterer: Any) -> np.ndarray:
    """Get the prototypes of a fitted map or scikit-learn clusterer.

    Parameters
    ----------
    clusterer : estimator
        A `SOM`, an `FSOFM`, or a clusterer such as `KMeans` or `Birch`.

    Returns
    -------
    codebook : ndarray of shape (n_nodes, n_features)
        The vectors to which its `transform` measures distances.
    """
    if isinstance(clusterer, BaseMap):
        return clusterer.weights_
    for attribute in ("cluster_centers_", "subcluster_centers_"):
        if hasattr(clusterer, attribute):
            return check_float_array(getattr(clusterer, attribute), attribute)
    raise ValueError(
        "som must be a SOM, an FSOFM, or a clusterer with cluster_centers_ such as KMeans; "
        f"got {type(clusterer).__name__}."
    )

"""Linear discriminant analysis with shrinkage, for Fisherfaces."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh, orth
from sklearn.base import BaseEstimator, TransformerMixin

from facelib._validation import check_vectors

# Within-class degrees of freedom, for each feature, at which shrinkage ends.
DEGREES_OF_FREEDOM_PER_FEATURE = 2
MIN_SHRINKAGE = 1e-9  # Keeps directions of zero within-class variance finite.


class ShrinkageLDA(TransformerMixin, BaseEstimator):
    """Whitens the within-class scatter, and projects on the span of the class means.

    Both steps are shrunk towards the identity when there are few within-class degrees of freedom,
    or when few classes have a second sample.

    Attributes
    ----------
    scalings_ : ndarray of shape (n_features, n_features)
        The linear transform.

    References
    ----------
    .. [1] P. Belhumeur, J. Hespanha and D. Kriegman, "Eigenfaces vs. Fisherfaces", IEEE
           Transactions on Pattern Analysis and Machine Intelligence 19(7), 1997.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the transform.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training vectors.
        y : array-like of shape (n_samples,)
            Subject labels.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        X = check_vectors(X)
        n_features = X.shape[1]
        classes, y_encoded = np.unique(y, return_inverse=True)
        means = np.array([X[y_encoded == index].mean(axis=0) for index in range(len(classes))])
        residuals = X - means[y_encoded]

        n_distinct_samples = len(np.unique(X.round(9), axis=0))
        degrees_of_freedom = n_distinct_samples - len(classes)
        sample_ratio = degrees_of_freedom / (DEGREES_OF_FREEDOM_PER_FEATURE * n_features)
        repeated_class_fraction = np.mean(np.bincount(y_encoded) > 1)
        data_weight = np.clip(sample_ratio, 0, 1 - MIN_SHRINKAGE) * repeated_class_fraction

        variances, axes = eigh(residuals.T @ residuals / max(degrees_of_freedom, 1))
        target_variance = variances.mean() if degrees_of_freedom > 0 else 1
        shrunk_variances = data_weight * variances.clip(0) + (1 - data_weight) * target_variance
        whitening = axes / np.sqrt(shrunk_variances)

        whitened_means = (means - means.mean(axis=0)) @ whitening
        basis = orth(whitened_means.T, rcond=1e-9)
        projection = data_weight * basis @ basis.T + (1 - data_weight) * np.eye(n_features)
        self.scalings_ = whitening @ projection
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Apply the transform.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.

        Returns
        -------
        X_new : ndarray of shape (n_samples, n_features)
            The transformed vectors.
        """
        return np.asarray(X) @ self.scalings_

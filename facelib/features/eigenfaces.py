"""Principal component analysis of face images."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd, svd_flip
from sklearn.utils.validation import check_is_fitted

from facelib._validation import check_images, check_integer, check_vectors
from facelib.features.base import ImageEstimator

# The exact solver is used up to this many images, or this many for each component.
MAX_EXACT_IMAGES = 1000
MAX_EXACT_IMAGES_PER_COMPONENT = 10


def _compute_principal_axes(
    centred: np.ndarray, n_components: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum of squares along each leading principal axis, and the unnormalised axes."""
    if len(centred) > max(MAX_EXACT_IMAGES, MAX_EXACT_IMAGES_PER_COMPONENT * n_components):
        _, singular_values, axes = randomized_svd(centred, n_components, random_state=0)
        return singular_values**2, axes
    # The Gram matrix is smaller than the scatter matrix, and has the same non-zero eigenvalues.
    eigenvalues, eigenvectors = eigh(centred @ centred.T, driver="evd", check_finite=False)
    leading_eigenvalues = eigenvalues[::-1][:n_components]
    leading_eigenvectors = eigenvectors[:, ::-1][:, :n_components]
    return leading_eigenvalues, leading_eigenvectors.T.copy() @ centred


@dataclass(eq=False, repr=False)
class Eigenfaces(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ImageEstimator):
    """Projection of images on their principal components.

    Above 1,000 images, a small number of components is computed by seeded randomised SVD, so that
    the time grows linearly with the number of images.

    Parameters
    ----------
    n_components : int, default=50
        Maximum number of components. n images have at most n - 1.

    Attributes
    ----------
    mean_ : ndarray of shape (n_pixels,)
        The mean training image.
    components_ : ndarray of shape (n_components, n_pixels)
        The eigenfaces, without those of zero variance.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The fraction of the total variance along each component.

    References
    ----------
    .. [1] M. Turk and A. Pentland, "Eigenfaces for recognition", Journal of Cognitive
           Neuroscience 3(1), 1991.
    """

    n_components: int = 50

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Compute the mean image and the principal components.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Training images.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        check_integer("n_components", self.n_components)
        images = check_images(X)
        self._set_image_format(images)
        pixels = images.reshape(len(images), -1)
        self.mean_ = pixels.mean(axis=0)
        centred = pixels - self.mean_

        n_components = min(self.n_components, len(images) - 1)
        sums_of_squares, axes = _compute_principal_axes(centred, n_components)
        total_sum_of_squares = np.vdot(centred, centred)
        magnitude = max(total_sum_of_squares, np.vdot(self.mean_, self.mean_))
        is_above_noise = sums_of_squares > np.finfo(images.dtype).eps * magnitude
        if not is_above_noise.any():
            raise ValueError(
                f"Eigenfaces needs at least two images that differ; got {len(images)} with no "
                "variance."
            )
        unit_axes = normalize(axes[is_above_noise])
        _, self.components_ = svd_flip(None, unit_axes, u_based_decision=False)
        self.explained_variance_ratio_ = sums_of_squares[is_above_noise] / total_sum_of_squares
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project images on the components.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images.

        Returns
        -------
        coefficients : ndarray of shape (n_images, n_components)
            The coordinates of each centred image.
        """
        check_is_fitted(self)
        images = self._validate_images(X)
        centred = images.reshape(len(images), -1) - self.mean_
        return centred @ self.components_.T

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Reconstruct images from their coefficients.

        Parameters
        ----------
        X : array-like of shape (n_images, n_components)
            The output of `transform`.

        Returns
        -------
        images : ndarray of shape (n_images, height, width)
            The reconstructions.
        """
        check_is_fitted(self)
        coefficients = check_vectors(X, len(self.components_))
        pixels = coefficients @ self.components_ + self.mean_
        return pixels.reshape(-1, *self.image_size_)

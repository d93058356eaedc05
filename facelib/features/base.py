"""Base classes for estimators whose input is an array of images."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from facelib._validation import check_choice, check_images, check_same_scale, get_pixel_range


class ImageEstimator(BaseEstimator):
    """An estimator of (n_images, height, width) arrays.

    After `fit`, input must have the size and the pixel scale of the training images.

    Attributes
    ----------
    image_size_ : tuple of int
        The (height, width) of the training images.
    pixel_range_ : tuple of float
        Their minimum and maximum pixel value.
    """

    def _set_image_format(self, images: np.ndarray) -> None:
        self.image_size_ = images.shape[1:]
        self.pixel_range_ = get_pixel_range(images)

    def _validate_images(self, X: ArrayLike) -> np.ndarray:
        if not hasattr(self, "image_size_"):
            return check_images(X)
        images = check_images(X, self.image_size_)
        check_same_scale(images, self.pixel_range_)
        return images

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class ImageTransformer(TransformerMixin, ImageEstimator):
    """A stateless transformer of images, for which `fit` is optional."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Validate the parameters, and record the size and the pixel scale of the images.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        images = check_images(X)
        self._n_features_out = self._transform(images[:1]).size
        self._set_image_format(images)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Extract the features of each image.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width)
            Greyscale images.

        Returns
        -------
        features : ndarray of shape (n_images, ...)
            The class's docstring gives the remaining axes.
        """
        return self._transform(self._validate_images(X))

    def _transform(self, images: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class VectorOutputMixin(ClassNamePrefixFeaturesOutMixin):
    """For a stateless transformer whose output has one row of features for each image."""

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output columns, whose number is known once `fit` has seen the image size.

        Parameters
        ----------
        input_features : None
            Ignored, since images have no column names.

        Returns
        -------
        names : ndarray of str
            The lower-case class name followed by an index.
        """
        if not hasattr(self, "_n_features_out"):
            # On this wording, scikit-learn's set_output numbers the columns instead of raising.
            raise NotFittedError(
                f"{type(self).__name__} does not provide get_feature_names_out before fit."
            )
        return super().get_feature_names_out()


class ArrayOutputMixin:
    """For a transformer whose output has more than two axes, and so fits no DataFrame."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's output setting. This step always returns an ndarray.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            The container of the pipeline's 2-D outputs.

        Returns
        -------
        self : object
            The unchanged transformer.
        """
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
        return self

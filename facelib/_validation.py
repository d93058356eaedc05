"""Input and parameter validation. Every failure is a one-line `ValueError`."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# Geometric midpoint of 1 and 255: a larger ratio of pixel ranges implies another convention.
MAX_SCALE_RATIO = 16
# Additive noise leaves less than this fraction of the total intensity below zero.
MAX_NEGATIVE_FRACTION = 0.05


def check_float_array(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as a finite, non-empty, C-ordered array of float32 or float64.

    float32 input stays float32. Every other numeric dtype becomes float64.
    """
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must be an array of real numbers; got dtype {array.dtype}.")
    dtype = np.float32 if array.dtype == np.float32 else np.float64
    array = np.asarray(array, dtype, order="C")
    if array.size == 0:
        raise ValueError(f"{name} must not be empty; got shape {array.shape}.")
    # One dot product detects NaN, infinity, and values whose squared distances would overflow.
    with np.errstate(over="ignore", invalid="ignore"):
        squared_norm = np.vdot(array, array)
    if not np.isfinite(squared_norm):
        raise ValueError(f"{name} must not contain NaN, infinity or values too large to square.")
    return array


def check_vectors(X: ArrayLike, n_features: int | None = None) -> np.ndarray:
    """Return `X` as a float array of shape (n_samples, n_features)."""
    vectors = check_float_array(X, "X")
    if vectors.ndim != 2 or n_features not in (None, vectors.shape[1]):
        raise ValueError(
            f"X must have shape (n_samples, {n_features or 'n_features'}); got {vectors.shape}."
        )
    return vectors


def check_images(images: ArrayLike, expected_size: tuple[int, ...] | None = None) -> np.ndarray:
    """Return `images` as a float array of shape (n_images, height, width).

    uint8 pixels are divided by 255, which gives the same values as `load_faces`.
    """
    if isinstance(images, list | tuple):
        shapes = {np.shape(image) for image in images}
        if len(shapes) > 1:
            raise ValueError(
                f"images must all have one size; got {len(shapes)} sizes. load_faces resizes them."
            )
    array = np.asarray(images)
    if array.dtype == np.uint8:
        array = np.divide(array, 255, dtype=np.float32)
    array = check_float_array(array, "images")
    if array.ndim != 3:
        raise ValueError(
            f"images must be greyscale, with shape (n, height, width); got {array.shape}."
        )
    if expected_size is not None and array.shape[1:] != expected_size:
        raise ValueError(
            f"images must have size {expected_size}, as in fit; got {array.shape[1:]}. "
            "Load them with load_faces(..., gallery=gallery)."
        )
    return array


def get_pixel_range(images: np.ndarray) -> tuple[float, float]:
    """Return the minimum and the maximum pixel value."""
    return float(images.min()), float(images.max())


def has_signed_pixels(images: np.ndarray) -> bool:
    """Return whether more of the intensity is negative than additive noise would explain."""
    if images.min() >= 0:
        return False
    negative_intensity = -images[images < 0].sum()
    return bool(negative_intensity > MAX_NEGATIVE_FRACTION * np.abs(images).sum())


def check_same_scale(images: np.ndarray, training_range: tuple[float, float]) -> None:
    """Raise if `images` follow another pixel convention (0 to 1, 0 to 255, -1 to 1) than training.

    Images that are only darker, brighter or noisier pass.
    """
    minimum, maximum = get_pixel_range(images)
    training_minimum, training_maximum = training_range
    magnitude = max(maximum, -minimum)
    training_magnitude = max(training_maximum, -training_minimum)

    is_too_large = magnitude > MAX_SCALE_RATIO * max(training_magnitude, 1)
    is_too_small = 0 < magnitude < 2 < training_magnitude / MAX_SCALE_RATIO
    became_signed = minimum < 0 <= training_minimum and has_signed_pixels(images)
    became_unsigned = training_minimum < -training_maximum / 2 and 0 <= minimum < maximum
    if is_too_large or is_too_small or became_signed or became_unsigned:
        raise ValueError(
            f"images range from {minimum:.3g} to {maximum:.3g}, but the training images from "
            f"{training_minimum:.3g} to {training_maximum:.3g}. "
            "Pass both as floats from 0 to 1, or as uint8."
        )


def check_labels(
    y: ArrayLike, n_samples: int | None = None, *, allow_empty: bool = False
) -> np.ndarray:
    """Return `y` as a 1-D array with no missing label.

    `allow_empty` accepts "", which is the label of an unlabelled probe.
    """
    labels = np.asarray(y)
    if labels.ndim != 1 or n_samples not in (None, len(labels)):
        raise ValueError(
            f"The labels must have shape ({n_samples or 'n_images'},), with one label for each "
            f"image; got {labels.shape}."
        )
    # Inspect the original objects: conversion to a string dtype turns NaN into the class "nan".
    values = y.tolist() if isinstance(y, np.ndarray) else np.asarray(y, dtype=object).tolist()
    missing_indices = [
        index
        for index, value in enumerate(values)
        if _is_missing(value) or (value == "" and not allow_empty)
    ]
    if missing_indices:
        first_index = missing_indices[0]
        raise ValueError(
            f"{len(missing_indices)} of {len(labels)} labels are missing; the first is "
            f"{values[first_index]!r} at index {first_index}. Every image needs a subject label: "
            "load_faces takes it from the image's subdirectory or from labels.csv."
        )
    return labels


def _is_missing(label: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas.NA compares to NA instead of a boolean.
    equals_itself = label == label
    return label is None or not isinstance(equals_itself, bool | np.bool_) or not equals_itself


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless `value` is one of `choices`."""
    is_scalar = value is None or np.isscalar(value)
    if not is_scalar or value not in choices:
        options = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {options}; got {value!r}.")


def check_bool(name: str, value: Any) -> None:
    """Raise unless `value` is True or False."""
    check_choice(name, value, (True, False))


def check_number(name: str, value: Any, target_type: type = Real, **bounds: Any) -> None:
    """Raise unless `value` is a finite number within `bounds`, which are `check_scalar`'s."""
    from sklearn.utils import check_scalar  # Slow to import, and loading ORL does not need it.

    try:
        check_scalar(value, name, target_type, **bounds)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Invalid {name}={value!r}: {error}") from None
    if not -np.inf < value < np.inf:
        raise ValueError(f"{name} must be finite; got {value!r}.")


def check_positive(name: str, value: Any) -> None:
    """Raise unless `value` is a finite number above 0."""
    check_number(name, value, min_val=0, include_boundaries="neither")


def check_integer(name: str, value: Any, min_val: int = 1) -> None:
    """Raise unless `value` is an integer of at least `min_val`."""
    check_number(name, value, Integral, min_val=min_val)


def is_sequence(value: Any) -> bool:
    """Return whether `value` is a list, a tuple, a range or a 1-D array."""
    if isinstance(value, np.ndarray):
        return value.ndim == 1
    return isinstance(value, list | tuple | range)


def check_integer_pair(name: str, value: Any, min_val: int = 1) -> None:
    """Raise unless `value` is two integers of at least `min_val`, such as (rows, columns)."""
    is_pair = is_sequence(value) and len(value) == 2
    if not is_pair or not all(
        isinstance(item, int | np.integer) and item >= min_val for item in value
    ):
        raise ValueError(f"{name} must be two integers, both at least {min_val}; got {value!r}.")

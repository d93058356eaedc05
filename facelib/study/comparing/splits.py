"""Train-test splits, and the partition of subjects into development and held-out sets."""

import logging
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from facelib._validation import check_integer, check_labels
from facelib.data.faces import Faces

MAX_SEED = 2**31 - 1


class Split(NamedTuple):
    """One partition of a data set.

    Attributes
    ----------
    train, test : int ndarray
        The indices of the gallery images and of the probes.
    seed : int, default=0
        Seeds whatever is fitted on this split.
    """

    train: np.ndarray
    test: np.ndarray
    seed: int = 0

    def with_impostors(self, n_images: int) -> Split:
        """Add impostor probes.

        Parameters
        ----------
        n_images : int
            The size of the data set.

        Returns
        -------
        split : Split
            The same gallery and seed, with every other image as a probe.
        """
        return self._replace(test=np.setdiff1d(range(n_images), self.train))


def is_even(people: Any) -> np.ndarray:
    """Mark the held-out (even-numbered) subjects. Settings are chosen on the others.

    A subject's number is the digit that ends its label, if every label has one and between a third
    and two thirds are even. Otherwise it is the label's position, from 1, in sorted order.

    Parameters
    ----------
    people : array-like of shape (n_images,)
        Subject labels.

    Returns
    -------
    is_held_out : bool ndarray of shape (n_images,)
        Whether each image shows a held-out subject.
    """
    labels = check_labels(people if np.ndim(people) else list(people), allow_empty=True)
    subjects, subject_indices = np.unique(labels, return_inverse=True)
    last_digits = [re.search(r"[0-9]$", str(subject)) for subject in subjects]
    is_held_out = np.array([bool(digit and int(digit[0]) % 2 == 0) for digit in last_digits])
    if not (all(last_digits) and 1 / 3 <= is_held_out.mean() <= 2 / 3):
        is_held_out = np.arange(len(subjects)) % 2 == 1
    return is_held_out[subject_indices]


def split_by_person(
    people: np.ndarray, n_train: int | None = None, order: np.ndarray | None = None, seed: int = 0
) -> Split:
    """Train on the first images of each subject, and test on the rest.

    Parameters
    ----------
    people : array-like of shape (n_images,)
        Subject labels.
    n_train : int, default=None
        Training images for each subject; by default half, rounded up. A subject with two or more
        images always keeps one to test.
    order : int ndarray, default=None
        The indices of the images to use, in order. By default, all of them.
    seed : int, default=0
        The split's seed.

    Returns
    -------
    split : Split
        With sorted indices.
    """
    labels = check_labels(people, allow_empty=True)
    if order is None:
        _check_sizes(labels, n_train)
        order = np.arange(len(labels))
    groups = pd.Series(order).groupby(labels[order])
    image_counts = groups.transform("size").to_numpy()
    if n_train is None:
        train_counts = np.ceil(image_counts / 2)
    else:
        train_counts = np.clip(image_counts - 1, 1, n_train)
    is_train = groups.cumcount().to_numpy() < train_counts
    return Split(np.sort(order[is_train]), np.sort(order[~is_train]), seed)


def random_splits(
    people: np.ndarray,
    n_splits: int,
    n_train: int | None = None,
    *,
    n_people: int | None = None,
    n_images: int | None = None,
    seed: int = 0,
) -> list[Split]:
    """Draw seeded random splits, each with a fixed number of training images for each subject.

    Parameters
    ----------
    people : array-like of shape (n_images,)
        Subject labels.
    n_splits : int
        The number of splits. A larger number extends the same list.
    n_train : int, default=None
        As in `split_by_person`.
    n_people : int, default=None
        The number of subjects to draw for each split. By default, all.
    n_images : int, default=None
        The number of images to draw for each subject. By default, all.
    seed : int, default=0
        Seeds the draws, and each split's own seed.

    Returns
    -------
    splits : list of Split
        The splits.
    """
    check_integer("n_splits", n_splits)
    check_integer("seed", seed, min_val=0)
    labels = check_labels(people, allow_empty=True)
    _check_sizes(labels, n_train, n_people, n_images)
    splits = []
    for split_index in range(n_splits):
        rng = np.random.RandomState([seed, split_index])
        order = rng.permutation(len(labels))
        subjects = rng.permutation(np.unique(labels))[:n_people]
        order = order[np.isin(labels[order], subjects)]
        if n_images is not None:
            order = order[pd.Series(order).groupby(labels[order]).cumcount() < n_images]
        splits.append(split_by_person(labels, n_train, order, int(rng.randint(MAX_SEED))))
    return splits


def _check_sizes(
    labels: np.ndarray, n_train: Any, n_people: Any = None, n_images: Any = None
) -> None:
    """Raise if no subject can meet a size, and log a warning if only some can."""
    image_counts = pd.Series(labels).value_counts()
    _check_size("n_people", n_people, len(image_counts), "the number of subjects")
    _check_size("n_images", n_images, image_counts.max(), "the most images of any subject")
    image_counts = image_counts.clip(upper=n_images)
    _check_size("n_train", n_train, image_counts.max() - 1, "which leaves one image to test")
    if n_train is None:
        return
    train_counts = (image_counts[image_counts <= n_train] - 1).clip(lower=1)
    if len(train_counts):
        logging.getLogger("facelib.study").warning(
            f"{len(train_counts)} of {len(image_counts)} subjects have too few images for "
            f"n_train={n_train}, and train on {train_counts.min()} to {train_counts.max()}."
        )


def _check_size(name: str, value: Any, max_value: int, explanation: str) -> None:
    if value is None:
        return
    check_integer(name, value)
    if value > max_value:
        raise ValueError(f"{name} must be at most {max_value}, {explanation}; got {value}.")


def check_splits(splits: Any, faces: Faces) -> list[Split]:
    """Convert any supported description of splits.

    Parameters
    ----------
    splits : iterable, splitter or int
        `Split`s, (train, test) pairs of indices or masks, a scikit-learn splitter, or a number of
        stratified folds.
    faces : Faces
        The data set.

    Returns
    -------
    splits : list of Split
        A split that has no seed gets its index as one.
    """
    if not isinstance(splits, Iterable):
        splitter = check_cv(splits, faces.people, classifier=True)
        splits = splitter.split(faces.images, faces.people)
    all_indices = np.arange(len(faces))
    checked_splits = []
    for split_index, split in enumerate(splits):
        if not isinstance(split, tuple | list) or len(split) < 2 or np.ndim(split[0]) != 1:
            raise ValueError(
                "splits must be a splitter or a list of (train, test) pairs; "
                f"item {split_index} is a {type(split).__name__} of another form."
            )
        train = all_indices[list(split[0])]
        test = all_indices[list(split[1])]
        overlap = np.intersect1d(train, test)
        if overlap.size:
            raise ValueError(f"Split {split_index} has image {overlap[0]} in both train and test.")
        if len(train) == 0:
            raise ValueError(f"Split {split_index} has no training image.")
        checked_splits.append(Split(train, test, getattr(split, "seed", split_index)))
    if not any(len(split.test) for split in checked_splits):
        raise ValueError("The splits have no test image: at least one subject needs two images.")
    return checked_splits

"""The feature cache of `evaluate`: one extractor's output for all the splits that need it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from facelib.recognition.feature_cache import extract_features, is_cacheable
from facelib.study.comparing.parallel import sweep
from facelib.study.comparing.splits import Split

BATCH_SIZE = 50


class SharedFeatures(NamedTuple):
    """Classifier inputs, indexed like the images. Rows that no split uses are zero.

    Attributes
    ----------
    gallery : ndarray of shape (n_images, ...)
        The features to train on.
    probe_sets : dict of ndarray of shape (n_images, ...)
        The features to test on, for each probe set.
    """

    gallery: np.ndarray
    probe_sets: Mapping[Any, np.ndarray]


def extract_shared_features(
    estimator: Any,
    images: np.ndarray,
    probe_sets: Mapping[Any, np.ndarray],
    splits: Sequence[Split],
) -> SharedFeatures:
    """Extract the features that `splits` need, on all cores.

    Parameters
    ----------
    estimator : estimator
        Any of the estimators that share the extractor.
    images : ndarray of shape (n_images, height, width)
        The images to train on.
    probe_sets : dict of ndarray of shape (n_images, height, width)
        The images to test on. A value may be `images` itself.
    splits : list of Split
        The splits.

    Returns
    -------
    features : SharedFeatures
        The images themselves, if the estimator is not cacheable.
    """
    if not is_cacheable(estimator):
        return SharedFeatures(images, probe_sets)
    train_indices = np.unique(np.concatenate([split.train for split in splits]))
    test_indices = np.unique(np.concatenate([split.test for split in splits]))

    # Probe features can be cheaper than gallery features, which pays only if probes dominate.
    tests_on_originals = any(probes is images for probes in probe_sets.values())
    reuses_gallery = tests_on_originals and len(train_indices) > len(test_indices) / 2
    gallery_indices = np.union1d(train_indices, test_indices) if reuses_gallery else train_indices
    gallery = _extract_rows(partial(extract_features, estimator), images, gallery_indices)

    probe_features = {}
    for label, probes in probe_sets.items():
        if reuses_gallery and probes is images:
            probe_features[label] = gallery
        else:
            probe_features[label] = _extract_rows(estimator._describe_probes, probes, test_indices)
    return SharedFeatures(gallery, probe_features)


def _extract_rows(
    extract: Callable[[np.ndarray], np.ndarray], images: np.ndarray, indices: np.ndarray
) -> np.ndarray:
    sample = extract(images[indices[:1]])
    features = np.zeros((len(images), *sample.shape[1:]), sample.dtype)

    def extract_batch(batch_indices: np.ndarray) -> None:
        features[batch_indices] = extract(images[batch_indices])

    sweep(extract_batch, np.array_split(indices, ceil(len(indices) / BATCH_SIZE)))
    return features

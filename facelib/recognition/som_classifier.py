"""Zeyad's classifier: nearest-neighbour classification on the labelled nodes of a map."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import cosine_similarity

from facelib._validation import check_vectors
from facelib.maps._numba_loops import find_bmus
from facelib.maps.base import get_codebook
from facelib.recognition.classifiers import NearestNeighbour, mask_rejected
from facelib.recognition.codebook import clone_map, count_wins, fit_map, select_extra_prototypes


@dataclass(eq=False, repr=False)
class SOMClassifier(NearestNeighbour):
    """Labels each node by majority vote of the samples that it wins, and drops dead units.

    Parameters
    ----------
    som : estimator or None
        The unfitted map or clusterer. With None, the prototypes are the training vectors.
    name_everyone : bool, default=False
        Add a training vector as a prototype for each class that could not be predicted otherwise.
    random_state : int or RandomState, default=None
        Seeds `som`, unless it has a `random_state` of its own.

    Attributes
    ----------
    som_ : estimator or None
        The fitted map.
    prototypes_, prototype_classes_ : ndarray
        As in `NearestNeighbour`.

    References
    ----------
    .. [1] T. Zeyad, 2005, section "The Self-organizing Map as a Classifier", and step 4 of
           figure 1.
    """

    som: Any
    name_everyone: bool = False
    random_state: Any = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the map and label its nodes; see `NearestNeighbour.fit`."""
        if self.som is None:
            self.som_ = None
            return super().fit(X, y)
        X = check_vectors(X).astype(np.float32)
        y_encoded = self._encode_labels(y, len(X))
        self.som_ = fit_map(clone_map(self.som, self.random_state), X)
        codebook = get_codebook(self.som_)

        bmu_indices = find_bmus(X, codebook)
        win_counts = count_wins(bmu_indices, y_encoded, len(codebook), len(self.classes_))
        is_occupied = win_counts.any(axis=0)
        prototypes = codebook[is_occupied]
        prototype_classes = win_counts.argmax(axis=0)[is_occupied]
        if self.name_everyone:
            extra_indices = select_extra_prototypes(prototypes, prototype_classes, X, y_encoded)
            prototypes = np.vstack([prototypes, X[extra_indices]])
            prototype_classes = np.append(prototype_classes, y_encoded[extra_indices])
        self._set_prototypes(prototypes, prototype_classes)
        return self


@dataclass(eq=False, repr=False)
class ThresholdSOMClassifier(SOMClassifier):
    """A `SOMClassifier` that rejects dissimilar samples.

    Parameters
    ----------
    som, name_everyone, random_state
        As in `SOMClassifier`.
    threshold : float, default=0.9
        The minimum cosine similarity to the nearest prototype.
    """

    threshold: float = 0.9

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the label of each sample, or "unknown"; see `ScoreClassifier.predict`."""
        nearest_indices = self._compute_distances(X).argmin(axis=1)
        similarities = cosine_similarity(np.asarray(X), self.prototypes_)
        nearest_similarities = similarities[np.arange(len(similarities)), nearest_indices]
        return mask_rejected(super().predict(X), nearest_similarities >= self.threshold)

"""Fuzzy-Face's classifier: fuzzy memberships in the labelled nodes of a map."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from facelib._validation import check_choice, check_vectors
from facelib.maps._numba_loops import compute_memberships, compute_squared_distances
from facelib.maps.base import get_codebook
from facelib.maps.fsofm import FSOFM
from facelib.maps.fuzzifier import MAX_FUZZIFIER, critical_m
from facelib.recognition.classifiers import ScoreClassifier, pool_scores_by_class
from facelib.recognition.codebook import clone_map, count_wins, fit_map, select_extra_prototypes

# The values of (critical m - 1) / (m - 1) that each selection method tries, in order.
FUZZIFIER_DIVISORS = {"recall": (2, 2.5, 3, 4), "critical": (2,)}
MAX_ACCURACY_DROP = 0.1  # The search stops once training accuracy is this far below its best.
CRISP_MAP_FUZZIFIER = 1.2  # For memberships in a map that has no m of its own.


class LabelledCodebook(NamedTuple):
    """Fitted maps, and the class of each of their nodes.

    Attributes
    ----------
    maps : list of estimators
        The maps whose nodes start `prototypes`.
    prototypes : ndarray of shape (n_prototypes, n_features)
        The nodes, followed by any training vectors that were added.
    m : float
        The fuzzifier of the memberships.
    classes : ndarray of shape (n_prototypes,)
        The class index of each prototype.
    is_active : bool ndarray of shape (n_prototypes,)
        Whether each prototype may give a prediction.
    """

    maps: list[Any]
    prototypes: np.ndarray
    m: float
    classes: np.ndarray
    is_active: np.ndarray

    def compute_class_scores(self, X: np.ndarray, n_classes: int) -> np.ndarray:
        """Return each class's highest membership among the active prototypes."""
        memberships = _compute_memberships(X, self.prototypes, self.m)[:, self.is_active]
        return pool_scores_by_class(memberships, self.classes[self.is_active], n_classes)


def _compute_memberships(X: np.ndarray, prototypes: np.ndarray, m: float) -> np.ndarray:
    return compute_memberships(compute_squared_distances(X, prototypes), m)


@dataclass(eq=False, repr=False)
class FuzzyClassifier(ScoreClassifier):
    """Labels each node by majority vote, and scores a class by its highest membership.

    A tied vote goes to the class with the larger total membership. A dead unit, which wins no
    training sample, takes its fraction of the memberships but by default gives no prediction.

    Parameters
    ----------
    som : estimator
        The unfitted `FSOFM`, or any other map or clusterer, whose memberships then use m = 1.2.
    shuffle : bool, default=True
        Train on the samples in one random order, instead of sorted by class.
    random_state : int or RandomState, default=None
        Seeds that order, and `som` unless it has a `random_state` of its own.
    name_everyone : bool, default=False
        Add a training vector as a prototype for each class that could not be predicted otherwise.
    select_m : {"critical", "recall"}, default=None
        Select the m of an `FSOFM` from the training set. "critical" takes the midpoint of 1 and
        `critical_m`. "recall" lowers m from there to maximise the training accuracy.
    idle_nodes_answer : bool, default=False
        Let a dead unit predict the class that has the largest total membership in it.

    Attributes
    ----------
    codebook_ : LabelledCodebook
        The fitted map and its node labels.

    References
    ----------
    .. [1] "Face Processing System – Wavelet and FSOFM", equation 2 and step s5.
    """

    som: Any
    shuffle: bool = True
    random_state: Any = None
    name_everyone: bool = False
    select_m: str | None = None
    idle_nodes_answer: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the map and label its nodes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training vectors.
        y : array-like of shape (n_samples,)
            Subject labels.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        X = check_vectors(X)
        y_encoded = self._encode_labels(y, len(X))
        rng = check_random_state(self.random_state)
        order = rng.permutation(len(X))
        if not self.shuffle:
            order = np.argsort(y_encoded, kind="stable")
        X = X[order]
        y_encoded = y_encoded[order]

        if self.select_m is None:
            self.codebook_ = self._fit_codebook(X, y_encoded, rng)
        else:
            self.codebook_ = self._search_fuzzifiers(X, y_encoded, rng)
        return self

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Score each sample against each class; see `ScoreClassifier.scores`."""
        X = self._validate_test_data(X)
        return self.codebook_.compute_class_scores(X, len(self.classes_))

    def memberships(self, X: ArrayLike) -> np.ndarray:
        """Compute the membership of each sample in each prototype, dead units included.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.

        Returns
        -------
        memberships : ndarray of shape (n_samples, n_prototypes)
            Each row sums to 1.
        """
        X = self._validate_test_data(X)
        return _compute_memberships(X, self.codebook_.prototypes, self.codebook_.m)

    def _validate_test_data(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "codebook_")
        return check_vectors(X, self.codebook_.prototypes.shape[1])

    def _search_fuzzifiers(
        self, X: np.ndarray, y_encoded: np.ndarray, rng: np.random.RandomState
    ) -> LabelledCodebook:
        """Return the first codebook with the highest training accuracy."""
        best_accuracy = -1.0
        for m in self._get_candidate_fuzzifiers(X):
            codebook = self._fit_codebook(X, y_encoded, rng, m=m)
            y_pred = codebook.compute_class_scores(X, len(self.classes_)).argmax(axis=1)
            accuracy = np.mean(y_pred == y_encoded)
            if accuracy > best_accuracy:
                best_accuracy = accuracy
                best_codebook = codebook
            if accuracy == 1 or accuracy < best_accuracy - MAX_ACCURACY_DROP:
                break
        return best_codebook

    def _get_candidate_fuzzifiers(self, X: np.ndarray) -> list[float]:
        check_choice("select_m", self.select_m, FUZZIFIER_DIVISORS)
        max_m = min(critical_m(X, self.som.rule), MAX_FUZZIFIER)
        # An integer 1 / (m - 1) needs no pow, whose last bit depends on the machine.
        divisors = FUZZIFIER_DIVISORS[str(self.select_m)]
        exponents = {round(divisor / (max_m - 1)) for divisor in divisors}
        return [1 + 1 / exponent for exponent in sorted(exponents)]

    def _fit_codebook(
        self, X: np.ndarray, y_encoded: np.ndarray, rng: np.random.RandomState, **map_params: Any
    ) -> LabelledCodebook:
        som = fit_map(clone_map(self.som, rng).set_params(**map_params), X)
        codebook = self._label_nodes([som], X, y_encoded)
        if not self.name_everyone:
            return codebook
        is_active = codebook.is_active
        extra_indices = select_extra_prototypes(
            codebook.prototypes[is_active], codebook.classes[is_active], X, y_encoded
        )
        return codebook._replace(
            prototypes=np.vstack([codebook.prototypes, X[extra_indices]]),
            classes=np.append(codebook.classes, y_encoded[extra_indices]),
            is_active=np.append(is_active, np.ones(len(extra_indices), bool)),
        )

    def _label_nodes(
        self, maps: list[Any], X: np.ndarray, y_encoded: np.ndarray
    ) -> LabelledCodebook:
        prototypes = np.vstack([get_codebook(som) for som in maps])
        m = max(som.m_ if isinstance(som, FSOFM) else CRISP_MAP_FUZZIFIER for som in maps)
        memberships = _compute_memberships(X, prototypes, m)
        bmu_indices = memberships.argmax(axis=1)
        votes = count_wins(bmu_indices, y_encoded, len(prototypes), len(self.classes_))
        is_active = votes.any(axis=0) | self.idle_nodes_answer
        # The scaled memberships total less than one vote, so they only break ties.
        np.add.at(votes, y_encoded, memberships / (len(X) + 1))
        return LabelledCodebook(maps, prototypes, m, votes.argmax(axis=0), is_active)


class ParallelMaps(FuzzyClassifier):
    """Trains one copy of `som` on each class. Memberships are computed over all their nodes.

    Parameters
    ----------
    som, shuffle, random_state, name_everyone, select_m, idle_nodes_answer
        As in `FuzzyClassifier`. Every class has nodes, so `name_everyone` has no effect.

    References
    ----------
    .. [1] "Face Processing System – Wavelet and FSOFM", section "Conclusions".
    """

    def _fit_codebook(
        self, X: np.ndarray, y_encoded: np.ndarray, rng: np.random.RandomState, **map_params: Any
    ) -> LabelledCodebook:
        class_indices = np.arange(len(self.classes_))
        maps = [
            fit_map(clone_map(self.som, rng).set_params(**map_params), X[y_encoded == index])
            for index in class_indices
        ]
        map_sizes = [len(get_codebook(som)) for som in maps]
        codebook = self._label_nodes(maps, X, y_encoded)
        return codebook._replace(classes=class_indices.repeat(map_sizes))

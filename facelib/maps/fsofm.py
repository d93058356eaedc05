"""The fuzzy self-organising feature map (FSOFM), with the published and the batch update rule."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, repeat
from math import ceil
from typing import Any, Self
from warnings import warn

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from facelib._progress import track_progress
from facelib._validation import check_bool, check_choice, check_integer, check_number
from facelib.maps._numba_loops import (
    compute_memberships,
    convert_to_sample_weights,
    pack_weights,
    run_online_fuzzy_epoch,
)
from facelib.maps._subspace import SubspaceProjection
from facelib.maps.base import BaseMap
from facelib.maps.fuzzifier import RULES, anneal_fuzzifier, critical_m
from facelib.maps.initialisation import RANDOM_INIT_BOUNDS, init_weights
from facelib.maps.rounding import snap

type Epochs = Iterator[tuple[np.ndarray, float]]  # The weights and their squared change.

DEFAULT_MAX_EPOCHS = {"printed": 100, "batch": 5000}
DEFAULT_TOL = {"printed": 1e-3, "batch": 1e-9}
DEFAULT_ANNEALING_EPOCHS = 60
ANNEALING_FRACTION = 0.6  # Of an explicit max_epochs.
PERTURBATION_RATE = 0.1  # The step towards a random sample, which lets coincident nodes separate.
COLLAPSE_STD_RATIO = 0.01  # Codebook std relative to the std of X.


class CollapseWarning(UserWarning):
    """The nodes of a fuzzy map nearly coincide, so its memberships are uninformative."""


@dataclass(eq=False, repr=False)
class FSOFM(BaseMap):
    """Fuzzy self-organising feature map.

    It has no lattice and no best-matching unit. A sample at distance dₖ from node k has the
    membership uₖ = 1 / Σₗ (dₖ / dₗ)^(2 / (m - 1)), which weights that node's update.

    Parameters
    ----------
    n_nodes : int, default=40
        The number of nodes.
    m : float or "falling", default="falling"
        The fuzzifier, above 1. "falling" anneals it: m starts at `critical_m`, or at 2 if that is
        smaller, and m - 1 decays to a third. During annealing the batch rule perturbs each node
        towards a random sample before each epoch.
    rule : {"batch", "printed"}, default="batch"
        "batch" is the update of fuzzy c-means. "printed" is the online rule of [1]_, which takes
        the samples in the given order and moves every node by w += learning_rate * u * (x - w).
    init : {"samples", "uniform", "small"} or array-like, default=None
        The initial weights, as in `SOM`. The default is "uniform", as in [1]_, or "samples" for
        the batch rule with a fixed m. The batch rule rescales random weights to the range of `X`.
    max_epochs : int, default=None
        Maximum number of passes over `X`, of which annealing takes the first 60%. By default
        annealing takes 60 epochs, and the maximum is 5,000 for "batch" and 100 for "printed".
    tol : float, default=None
        Training stops when an epoch's squared weight change is at most `tol`. For "printed" that
        is the sum over all updates, and the default is 0.001, as in [1]_. For "batch" it is the
        net change relative to the codebook's variance, and the default is 1e-9, since nodes can
        move slowly for many epochs before they separate.
    random_state : int or RandomState, default=None
        Seeds the initial weights and the perturbations.
    rounded : bool, default=False
        Quantise the batch rule's weights after each epoch, so that all machines agree. Training
        then also stops when the weights repeat.
    learning_rate : float or callable, default=1.0
        The step size of the printed rule, in (0, 1]; [1]_ has none, which equals 1. A callable
        maps the epoch index, from 0, to the step size. The batch rule accepts only 1.

    Attributes
    ----------
    weights_ : ndarray of shape (n_nodes, n_features)
        The codebook.
    m_ : float
        The final fuzzifier.
    n_epochs_ : int
        The number of epochs that were run.
    converged_ : bool
        Whether the stopping rule was met.
    changes_ : ndarray of shape (n_epochs_,)
        The squared weight change in each epoch.

    Warns
    -----
    CollapseWarning
        If the nodes nearly coincide after training.
    ConvergenceWarning
        If the batch rule reaches `max_epochs`.

    References
    ----------
    .. [1] "Face Processing System – Wavelet and FSOFM": equation 2 (memberships), equation 3
           (the update), and steps s1 to s5 (initialisation and the stopping rule).

    Examples
    --------
    >>> fsofm = FSOFM(2, m=1.5, random_state=0).fit([[0.0], [0.1], [5.0], [5.1]])
    >>> fsofm.memberships([[0.0]]).round(2).max().item()
    1.0
    """

    n_nodes: int = 40
    m: float | str = "falling"
    rule: str = "batch"
    init: str | ArrayLike | None = None
    max_epochs: int | None = None
    tol: float | None = None
    random_state: Any = None
    rounded: bool = False
    learning_rate: float | Callable[[int], float] = 1.0

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Train the map.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training vectors.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted map.
        """
        self._check_parameters()
        X = self._validate_vectors(X, reset=True)
        rng = check_random_state(self.random_state)
        initial_weights = self._init_weights(X, rng)
        max_epochs = self.max_epochs or DEFAULT_MAX_EPOCHS[self.rule]

        annealed_fuzzifiers = self._anneal_fuzzifier(X)
        n_annealing_epochs = len(annealed_fuzzifiers)
        self.m_ = float(annealed_fuzzifiers[-1] if n_annealing_epochs else self.m)
        fuzzifiers = chain(annealed_fuzzifiers, repeat(self.m_))

        if self.rule == "printed":
            projection = SubspaceProjection(X, initial_weights, max_epochs)
            learning_rates = map(self._get_learning_rate, count())
            epochs = _iter_online_epochs(
                projection.X, projection.initial_weights, fuzzifiers, learning_rates
            )
            weights = self._run_until_converged(epochs, n_annealing_epochs, max_epochs)
            self.weights_ = projection.inverse_transform(weights)
        else:
            target_indices = rng.randint(len(X), size=(n_annealing_epochs, self.n_nodes))
            epochs = _iter_batch_epochs(
                X, initial_weights, fuzzifiers, target_indices, self.rounded
            )
            self.weights_ = self._run_until_converged(epochs, n_annealing_epochs, max_epochs)
        self._warn_if_degenerate(X)
        return self

    def memberships(self, X: ArrayLike) -> np.ndarray:
        """Compute the fuzzy membership of each sample in each node.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input vectors.

        Returns
        -------
        memberships : ndarray of shape (n_samples, n_nodes)
            Each row sums to 1. Nodes at distance 0 from a sample share all of its membership.
        """
        return compute_memberships(self._compute_squared_distances(X), self.m_)

    def _check_parameters(self) -> None:
        check_integer("n_nodes", self.n_nodes)
        check_choice("rule", self.rule, RULES)
        check_bool("rounded", self.rounded)
        if isinstance(self.m, str):
            check_choice("m, unless it is a number above 1,", self.m, ["falling"])
        else:
            check_number("m", self.m, min_val=1, include_boundaries="neither")
        if self.max_epochs is not None:
            check_integer("max_epochs", self.max_epochs)
        if self.tol is not None:
            check_number("tol", self.tol)
        if self.rule == "batch":
            check_choice("learning_rate, with rule='batch',", self.learning_rate, [1])
        elif not callable(self.learning_rate):
            bounds: dict[str, Any] = {"min_val": 0, "max_val": 1, "include_boundaries": "right"}
            check_number("learning_rate", self.learning_rate, **bounds)

    def _get_learning_rate(self, epoch: int) -> float:
        if not callable(self.learning_rate):
            return float(self.learning_rate)
        learning_rate = self.learning_rate(epoch)
        check_number(f"learning_rate({epoch})", learning_rate, min_val=0, max_val=1)
        return float(learning_rate)

    def _anneal_fuzzifier(self, X: np.ndarray) -> np.ndarray:
        """Return m for each annealing epoch, of which a fixed m has none."""
        if self.m != "falling":
            return np.empty(0)
        if self.max_epochs is None:
            return anneal_fuzzifier(X, self.rule, DEFAULT_ANNEALING_EPOCHS)
        return anneal_fuzzifier(X, self.rule, ceil(ANNEALING_FRACTION * self.max_epochs))

    def _init_weights(self, X: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
        init = self.init
        if init is None:
            init = "uniform" if self.rule == "printed" or self.m == "falling" else "samples"
        weights = init_weights(init, X, self.n_nodes, rng)
        if self.rule == "batch" and isinstance(init, str) and init in RANDOM_INIT_BOUNDS:
            return X.min() + np.ptp(X) * weights
        return weights

    def _run_until_converged(self, epochs: Epochs, min_epochs: int, max_epochs: int) -> np.ndarray:
        """Consume `epochs`, set the convergence attributes, and return the final weights."""
        changes = []
        visited_states: set[int] = set()
        for epoch in track_progress(range(max_epochs), desc="Training FSOFM"):
            weights, change = next(epochs)
            changes.append(change)
            self.converged_ = epoch >= min_epochs and (
                self._meets_tolerance(weights, change) or self._is_cycling(weights, visited_states)
            )
            if self.converged_:
                break
        self.changes_ = np.array(changes)
        self.n_epochs_ = len(changes)
        return weights

    def _meets_tolerance(self, weights: np.ndarray, change: float) -> bool:
        tol = DEFAULT_TOL[self.rule] if self.tol is None else self.tol
        if self.rule == "printed":
            return change <= tol
        # Nodes near the mean move little in absolute terms, even while they are separating.
        return change <= tol * float(weights.var(axis=0).sum())

    def _is_cycling(self, weights: np.ndarray, visited_states: set[int]) -> bool:
        """Record the weights, and return whether an earlier epoch ended with the same ones.

        Quantisation can make a weight alternate forever between two adjacent values.
        """
        if not (self.rounded and self.rule == "batch"):
            return False
        state = hash(weights.tobytes())
        is_repeated = state in visited_states
        visited_states.add(state)
        return is_repeated

    def _warn_if_degenerate(self, X: np.ndarray) -> None:
        codebook_std = np.sqrt(self.weights_.var(axis=0).sum())
        data_std = np.sqrt(X.var(axis=0).sum())
        if self.n_nodes > 1 and codebook_std < COLLAPSE_STD_RATIO * data_std:
            message = (
                f"The codebook collapsed at m={self.m_:.3g}. "
                f"Keep m below critical_m(X) = {critical_m(X, self.rule):.3g}."
            )
            warn(message, CollapseWarning, stacklevel=3)
        if self.rule == "batch" and not self.converged_:
            message = (
                f"FSOFM did not converge within max_epochs={self.n_epochs_}: the last squared "
                f"weight change was {self.changes_[-1]:.3g}. Increase max_epochs or tol."
            )
            warn(message, ConvergenceWarning, stacklevel=3)


def _iter_online_epochs(
    X: np.ndarray,
    initial_weights: np.ndarray,
    fuzzifiers: Iterable[float],
    learning_rates: Iterable[float],
) -> Epochs:
    """Run the published rule, step s2 of the paper."""
    n_nodes = len(initial_weights)
    weights, buffer = pack_weights(initial_weights)
    for m, learning_rate in zip(fuzzifiers, learning_rates, strict=True):
        change = run_online_fuzzy_epoch(X, weights, buffer, m, learning_rate)
        yield weights[:, :n_nodes].T, change


def _iter_batch_epochs(
    X: np.ndarray,
    initial_weights: np.ndarray,
    fuzzifiers: Iterable[float],
    target_indices: np.ndarray,
    rounded: bool,
) -> Epochs:
    """Run fuzzy c-means: each node becomes the mean of the samples, weighted by uᵐ.

    Before epoch t, node k is perturbed towards `X[target_indices[t, k]]`, while there are rows.
    """
    if rounded:
        X = X.astype(float)
    # Distances from matrix products lose precision far from the origin.
    mean = X.mean(axis=0)
    centred = X - mean
    weights = initial_weights - mean
    sample_squared_norms = np.vecdot(centred, centred)
    buffer = np.empty(len(weights), f"i{X.itemsize}")
    rounding_unit = 2.0 ** np.ceil(np.log2(np.ptp(X) or 1).round(6))

    for epoch, m in enumerate(fuzzifiers):
        if epoch < len(target_indices):
            weights = weights + PERTURBATION_RATE * (centred[target_indices[epoch]] - weights)
        previous_weights = weights

        sample_weights = centred @ weights.T
        node_squared_norms = np.vecdot(weights, weights)
        convert_to_sample_weights(
            sample_weights, sample_squared_norms, node_squared_norms, buffer, float(m)
        )
        totals = (np.ones_like(sample_squared_norms) @ sample_weights)[:, None]
        has_samples = totals > np.finfo(X.dtype).tiny  # Any other node keeps its weights.
        weighted_sums = sample_weights.T @ centred
        weights = np.divide(weighted_sums, totals, out=weights.copy(), where=has_samples)

        uncentred_weights = weights + mean
        if rounded:  # Otherwise BLAS rounding would decide how coincident nodes separate.
            uncentred_weights = rounding_unit * snap(uncentred_weights / rounding_unit)
            weights = uncentred_weights - mean
        yield uncentred_weights, float(np.square(weights - previous_weights).sum())

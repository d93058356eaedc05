"""The critical value of the fuzzifier m, and the annealing schedule that starts from it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh

from facelib._validation import check_choice, check_vectors

RULES = ("printed", "batch")
MAX_FUZZIFIER = 2  # The upper end of the range that the Fuzzy-Face paper gives.
ANNEALING_FACTOR = 3  # Annealing divides m - 1 by this.
MIN_RELATIVE_NORM = 1e-12  # A sample this close to the mean has no direction.


def critical_m(X: ArrayLike, rule: str = "batch") -> float:
    """Compute the fuzzifier above which a codebook that has collapsed to the mean is stable.

    Let λ be the largest eigenvalue of the second moments of the centred samples, each scaled to
    unit length. Notebook 02 derives both results, and tests them.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Training vectors.
    rule : {"batch", "printed"}, default="batch"
        The update rule, as in `FSOFM`.

    Returns
    -------
    m : float
        1 + 2λ for the printed rule, in the limit of the small steps of a map with many nodes.
        1 / (1 - 2λ) for the batch rule, or infinity if λ ≥ ½.

    References
    ----------
    .. [1] J. Yu, Q. Cheng and H. Huang, "Analysis of the weighting exponent in the FCM", IEEE
           Transactions on Systems, Man, and Cybernetics B 34(1), 2004, for the batch rule.
    """
    check_choice("rule", rule, RULES)
    X = check_vectors(X).astype(float)
    centred = X - X.mean(axis=0)
    norms = np.linalg.norm(centred, axis=1)
    has_direction = norms > MIN_RELATIVE_NORM * np.abs(X).max()
    if not has_direction.any():
        raise ValueError(
            f"critical_m needs at least two samples that differ; got {len(X)} with no variance."
        )
    directions = centred[has_direction] / norms[has_direction, None]
    if len(directions) < directions.shape[1]:  # The smaller product has the same eigenvalues.
        directions = directions.T
    eigenvalues = eigvalsh(directions.T @ directions)
    max_eigenvalue = round(float(eigenvalues[-1] / has_direction.sum()), 9)
    if rule == "printed":
        return 1 + 2 * max_eigenvalue
    return 1 / (1 - 2 * max_eigenvalue) if max_eigenvalue < 0.5 else np.inf


def anneal_fuzzifier(X: np.ndarray, rule: str, n_epochs: int) -> np.ndarray:
    """Schedule m from the critical value, or from 2 if that is smaller.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        Training vectors.
    rule : {"batch", "printed"}
        The update rule.
    n_epochs : int
        The length of the schedule.

    Returns
    -------
    fuzzifiers : ndarray of shape (n_epochs,)
        Values for which 1 / (m - 1) is an integer. Memberships then need no `pow`, whose last bit
        depends on the machine.
    """
    has_variance = np.ptp(X, axis=0).any()
    initial_m = min(critical_m(X, rule), MAX_FUZZIFIER) if has_variance else MAX_FUZZIFIER
    exponents = np.geomspace(ANNEALING_FACTOR, 1, n_epochs)[::-1] / (initial_m - 1)
    return 1 + 1 / np.ceil(exponents.round(6))

"""Initial weights of a map."""

import numpy as np
from numpy.typing import ArrayLike

from facelib._validation import check_choice, check_float_array

# The upper bound of the uniform distribution, from 0, of each random initialisation.
RANDOM_INIT_BOUNDS = {"uniform": 1.0, "small": 0.01}


def check_init(init: str | ArrayLike) -> None:
    """Raise unless `init` is an array or the name of an initialisation."""
    if np.asarray(init, dtype=object).ndim != 2:
        check_choice("init, unless it is a 2-D array,", init, [*RANDOM_INIT_BOUNDS, "samples"])


def init_weights(
    init: str | ArrayLike, X: np.ndarray, n_nodes: int, rng: np.random.RandomState
) -> np.ndarray:
    """Create the initial codebook.

    Parameters
    ----------
    init : {"samples", "small", "uniform"} or array-like of shape (n_nodes, n_features)
        Distinct rows of `X`, uniform values below 0.01 or below 1, or the weights themselves.
    X : ndarray of shape (n_samples, n_features)
        Training vectors.
    n_nodes : int
        The number of nodes.
    rng : RandomState
        The random number generator.

    Returns
    -------
    weights : ndarray of shape (n_nodes, n_features)
        A new array with the dtype of `X`.
    """
    check_init(init)
    shape = (n_nodes, X.shape[1])
    if not isinstance(init, str):
        weights = check_float_array(init, "init")
        if weights.shape != shape:
            raise ValueError(
                f"init must have shape (n_nodes, n_features) = {shape}; got {weights.shape}."
            )
    elif init == "samples":
        # Nodes with equal weights never separate, so rows repeat only once all have been used.
        indices = _select_distinct_rows(X, rng.permutation(len(X)), n_nodes)
        weights = X[np.resize(indices, n_nodes)]
    else:
        weights = RANDOM_INIT_BOUNDS[init] * rng.random_sample(shape)
    return weights.astype(X.dtype)


def _select_distinct_rows(X: np.ndarray, order: np.ndarray, max_rows: int) -> list[int]:
    """Return the first indices in `order` whose rows of `X` differ from one another."""
    index_of_row: dict[bytes, int] = {}
    for index in order:
        row = X[index] + 0  # Adding 0 turns -0.0 into 0.0.
        index_of_row.setdefault(row.tobytes(), index)
        if len(index_of_row) == max_rows:
            break
    return list(index_of_row.values())

"""The columns of the table of trials that `evaluate` returns."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from facelib.recognition.classifiers import UNKNOWN

SCORE_PREFIX = "score of "  # Followed by a subject's label.
RESERVED_COLUMNS = (
    "split",
    "image",
    "even",
    "trained",
    "n_enrolled",
    "person",
    "known",
    "named",
    "correct",
    "rank",
    "score",
)


def check_column_names(names: Iterable[Any], role: str, used_names: Collection[Any] = ()) -> None:
    """Raise if one of `names` would overwrite another column. `role` says what supplied them."""
    taken_names = {*RESERVED_COLUMNS, *used_names}
    for name in names:
        if name in taken_names or str(name).startswith(SCORE_PREFIX):
            raise ValueError(
                f"{role} cannot be named {name!r}, which is already a column of the trials table. "
                "Choose another name."
            )
        taken_names.add(name)


def get_factors(trials: pd.DataFrame, by: Iterable[str]) -> list[str]:
    """Return the grouping columns `by`, or ["method"], after checking that `trials` has them."""
    factors = list(by) or ["method"]
    if trials.empty:
        raise ValueError("trials has no rows, so nothing can be estimated from it.")
    for factor in factors:
        if factor not in trials.columns:
            available = ", ".join(map(repr, trials.columns.drop(get_score_columns(trials))))
            raise ValueError(f"trials has no column {factor!r}; its columns are {available}.")
    return factors


def get_condition_columns(trials: pd.DataFrame) -> list[Any]:
    """Return the columns that label models, protocols and probe sets: those before `split`."""
    leading_columns = trials.columns[: trials.columns.get_loc("split")]
    return [name for name in leading_columns if name not in RESERVED_COLUMNS]


def get_score_columns(trials: pd.DataFrame) -> list[str]:
    """Return the columns that hold each enrolled subject's score."""
    return [name for name in trials.columns if str(name).startswith(SCORE_PREFIX)]


def get_held_out_subjects(trials: pd.DataFrame) -> set[Any] | None:
    """Return the held-out subjects as numbered in the whole set, where some may be untested."""
    return set(trials.person[trials.even]) if "even" in trials else None


def tabulate_outcomes(
    leading_columns: dict[Any, Any],
    y_true: np.ndarray,
    y_pred: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,
) -> pd.DataFrame:
    """Build the rows of one fitted model on one set of probes.

    Parameters
    ----------
    leading_columns : dict
        Columns to put first.
    y_true, y_pred : ndarray of shape (n_probes,)
        The true and the predicted subjects.
    scores : ndarray of shape (n_probes, n_classes)
        Class scores, or NaN.
    classes : ndarray of shape (n_classes,)
        The enrolled subjects.

    Returns
    -------
    trials : DataFrame
        One row for each probe.
    """
    is_predicted = classes == y_pred[:, None]
    is_genuine = classes == y_true[:, None]
    is_enrolled = is_genuine.any(axis=1)
    # The predicted subject ranks first. Without scores, a missed subject ranks last.
    sort_keys = np.where(np.isnan(scores), is_genuine, -scores)
    ranking = np.lexsort((sort_keys, ~is_predicted))
    genuine_positions = np.take_along_axis(is_genuine, ranking, axis=1).argmax(axis=1)
    outcomes = {
        "person": y_true,
        "known": is_enrolled,
        "named": y_pred,
        "correct": np.where(is_enrolled, y_pred == y_true, y_pred == UNKNOWN),
        "rank": 1 + np.where(is_enrolled, genuine_positions, len(classes)),
        "score": scores.max(axis=1),
    }
    score_table = pd.DataFrame(scores, columns=[f"{SCORE_PREFIX}{label}" for label in classes])
    return pd.concat([pd.DataFrame(leading_columns | outcomes), score_table], axis=1)

"""Thread-parallel mapping, and single-threaded timing."""

import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from timeit import repeat
from typing import Any

import pandas as pd
import sklearn
from joblib import cpu_count
from threadpoolctl import ThreadpoolController, threadpool_limits

from facelib._progress import track_progress

WORKER_NAME_PREFIX = "facelib-sweep"

_get_threadpool_controller = cache(ThreadpoolController)  # Finding the libraries is slow.


def sweep(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Apply a function to each item, with one thread for each core.

    Threads share memory, and the maps and BLAS release the GIL. A nested call runs serially.

    Parameters
    ----------
    work : callable
        A function of one item.
    items : iterable
        The arguments.

    Returns
    -------
    results : list
        The return values, in the order of `items`.
    """
    items = list(items)
    is_nested = threading.current_thread().name.startswith(WORKER_NAME_PREFIX)
    if len(items) <= 1 or is_nested:
        return [work(item) for item in items]

    # sklearn.utils.parallel would copy this too, but it resets the process-wide warning filters
    # in every task, so that concurrent tasks print warnings that the caller has silenced.
    sklearn_config = sklearn.get_config()

    def init_worker() -> None:  # Both settings are thread-local.
        sklearn.set_config(**sklearn_config)
        _get_threadpool_controller().limit(limits=1, user_api="openmp")

    with (
        warnings.catch_warnings(),  # Concurrent catch_warnings blocks can leak their filters.
        _get_threadpool_controller().limit(limits=1),
        ThreadPoolExecutor(cpu_count(), WORKER_NAME_PREFIX, init_worker) as executor,
    ):
        return list(track_progress(executor.map(work, items), total=len(items)))


def every_combination(work: Callable[..., Any], **factors: Any) -> pd.Series:
    """Apply a function to the Cartesian product of some factors, on all cores.

    Parameters
    ----------
    work : callable
        Takes one positional argument for each factor, in order.
    **factors : list or dict
        Each factor's values, or its labels and values.

    Returns
    -------
    results : Series
        The return values, with one index level for each factor.
    """
    labels = [list(factor) for factor in factors.values()]
    values = [
        factor.values() if isinstance(factor, dict) else factor_labels
        for factor, factor_labels in zip(factors.values(), labels, strict=True)
    ]
    results = sweep(lambda arguments: work(*arguments), product(*values))
    return pd.Series(results, pd.MultiIndex.from_product(labels, names=list(factors)))


def milliseconds(work: Callable[..., object], *arguments: object, repeats: int = 5) -> float:
    """Time a function on one thread.

    Parameters
    ----------
    work : callable
        The function.
    *arguments
        Its arguments.
    repeats : int, default=5
        The number of calls.

    Returns
    -------
    duration : float
        The wall time of the fastest call, in milliseconds.
    """
    with threadpool_limits(1):
        durations = repeat(lambda: work(*arguments), number=1, repeat=repeats)
    return 1000 * min(durations)

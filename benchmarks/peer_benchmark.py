"""The definition of a benchmark against a peer library, and its quality checks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# The rounding error of a sum of thousands of terms, relative to the largest value.
FLOAT32_TOLERANCE = 1e-5


class QualityResult(NamedTuple):
    """Whether facelib's output is as good as the peer's, and the measured difference."""

    passed: bool
    description: str


type QualityCheck = Callable[[np.ndarray, np.ndarray], QualityResult]


class PeerBenchmark(NamedTuple):
    """One workload in facelib and in a peer. `check_quality` takes their outputs in that order."""

    workload: str
    peer_name: str
    run_facelib: Callable[[], np.ndarray]
    run_peer: Callable[[], np.ndarray]
    check_quality: QualityCheck
    target_speedup: int | None = None


def check_values_match(actual: np.ndarray, expected: np.ndarray) -> QualityResult:
    relative_error = np.abs(actual - expected).max() / np.abs(expected).max()
    return QualityResult(relative_error < FLOAT32_TOLERANCE, f"values within {relative_error:.0e}")


def make_loss_check(
    loss_name: str, compute_loss: Callable[[np.ndarray], float], max_excess: float
) -> QualityCheck:
    """Return a check that facelib's loss exceeds the peer's by at most a fraction `max_excess`."""

    def check_loss(facelib_output: np.ndarray, peer_output: np.ndarray) -> QualityResult:
        excess = compute_loss(facelib_output) / compute_loss(peer_output) - 1
        return QualityResult(excess <= max_excess, f"{loss_name} {excess:+.1%}")

    return check_loss

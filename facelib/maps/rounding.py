"""Quantisation that makes map training identical on every machine."""

import numpy as np

STEPS_PER_UNIT = 2.0**14
# Irrational, because arithmetic on 8-bit pixels produces exact halves.
ROUNDING_OFFSET = np.sqrt(2) - 1


def snap(values: np.ndarray) -> np.ndarray:
    """Round to multiples of 2⁻¹⁴.

    BLAS kernels differ in the last bit, and online training amplifies such differences.

    Parameters
    ----------
    values : ndarray
        Values that were computed in float64.

    Returns
    -------
    quantised : float32 ndarray
        The rounded values, in the same shape.
    """
    steps = np.floor(values * STEPS_PER_UNIT + ROUNDING_OFFSET)
    return (steps / STEPS_PER_UNIT).astype(np.float32)

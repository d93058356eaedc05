import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facelib import FSOFM


@given(repeat_counts=st.lists(st.integers(1, 30), min_size=2, max_size=6), seed=st.integers(0, 99))
def test_samples_init_covers_every_distinct_row(repeat_counts, seed):
    distinct_rows = np.random.default_rng(0).random((len(repeat_counts), 7))
    X = distinct_rows.repeat(repeat_counts, axis=0)
    fsofm = FSOFM(len(distinct_rows), 1.2, init="samples", random_state=seed).fit(X)
    assert fsofm.quantisation_error(X) < 1e-9

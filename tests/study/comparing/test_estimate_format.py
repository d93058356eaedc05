import numpy as np
import pytest

from facelib.study.comparing.estimate_format import format_number


@pytest.mark.parametrize("direction", [0, 100])
def test_format_number_ignores_last_bit_at_exact_half(direction):
    assert format_number(np.nextafter(93.125, direction), decimals=2) == "93.12"


def test_format_number_omits_sign_of_zero():
    assert format_number(-1e-17) == "0.0"

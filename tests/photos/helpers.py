"""Functions that the tests of `facelib.photos` and `facelib.data` share."""

import numpy as np
import pytest
from PIL import ImageOps

from facelib.data import is_available

BOX_COLUMNS = ["left", "top", "right", "bottom"]
INNER_FACE = np.s_[25:100, 16:76]  # Of a 112×92 crop.


def correlate_faces(first, second):
    """Return the Pearson correlation of two crops, without their hair and background."""
    return np.corrcoef(first[INNER_FACE].ravel(), second[INNER_FACE].ravel())[0, 1]


def colourise(image):
    """Return a greyscale image in RGB, with skin-coloured midtones."""
    return ImageOps.colorize(image, "black", "white", mid=(150, 120, 105))


def to_pixels(faces):
    """Return `faces.images` as uint8."""
    return (255 * faces.images).round().astype(np.uint8)


def get_note_rows(faces):
    """Return `faces.notes` as a list of [path, note, kept]."""
    return faces.notes.to_numpy().tolist()


def skip_unless_available(name):
    """Return a mark that skips a test if the named set is not on this machine."""
    return pytest.mark.skipif(not is_available(name), reason=f"{name} is absent: run `make data`")

"""Loading the public face data sets, and a user's own photos."""

from facelib.data.faces import Faces, ProbeSizeError
from facelib.data.public_sets import get_illumination_subset
from facelib.data.sources import NAMED_SETS, download_set, is_available, load_faces, load_photo

__all__ = [
    "NAMED_SETS",
    "Faces",
    "ProbeSizeError",
    "download_set",
    "get_illumination_subset",
    "is_available",
    "load_faces",
    "load_photo",
]

"""Coarse face detection with dlib's HOG detector."""

import math
import threading
from collections.abc import Iterator
from functools import cache

import dlib
import numpy as np
from PIL import Image

from facelib.photos.cropping import FaceBox

WINDOW_SIZE = 80  # The side of the detector's window, in pixels.
PADDING = 24  # Lets a window extend beyond a tightly cropped image.
MIN_FACE_PIXELS = 32
# The smallest face, as a fraction of the square root of the image's area.
MIN_FACE_FRACTION = 1 / 20
MIN_FACE_FRACTION_IN_GROUP = 1 / 50
# A clear face scores above 1. Large windows are few, so a weak large detection is rarely false.
CONFIDENT_SCORE = 0.2
WEAK_SCORE = -0.2
LARGE_FACE_FRACTION = 1 / 3
BOX_OFFSET = 0.08  # A FaceBox lies above dlib's rectangle by this fraction of its side.
# The width vector relative to dlib's side, for its filters: frontal, two yawed and two rotated.
WIDTH_VECTORS = (1.14, 1.14, 1.14, 1.07 - 0.39j, 1.07 + 0.39j)

_get_detector = cache(dlib.get_frontal_face_detector)
_detector_lock = threading.Lock()  # The detector stores the image that it is scanning.


def detect_faces(image: Image.Image, every_face: bool = False) -> list[FaceBox]:
    """Detect faces, from the largest scale downwards.

    Parameters
    ----------
    image : Image
        A greyscale image.
    every_face : bool, default=False
        Search every scale. By default the search ends at half the size of the largest face.

    Returns
    -------
    boxes : list of FaceBox
        The confident detections, or else at most one weak but large detection.
    """
    image_extent = math.sqrt(image.width * image.height)
    min_fraction = MIN_FACE_FRACTION_IN_GROUP if every_face else MIN_FACE_FRACTION
    min_face_size = max(MIN_FACE_PIXELS, min_fraction * image_extent)
    confident_boxes: list[FaceBox] = []
    weak_boxes = []
    face_size = image_extent
    while face_size > min_face_size:
        # Go straight to the last scale if the next one would be close to it.
        face_size = face_size / 2 if face_size > 3 * min_face_size else min_face_size
        for score, box in _scan_image(image, face_size):
            is_new = all(
                abs(box.centre - other.centre) > other.side_length / 2 for other in confident_boxes
            )
            if score > CONFIDENT_SCORE and is_new:
                confident_boxes.append(box)
                if not every_face:
                    min_face_size = max(min_face_size, box.side_length / 2)
            elif box.side_length > LARGE_FACE_FRACTION * image_extent:
                weak_boxes.append(box)
    return confident_boxes or weak_boxes[:1]


def _scan_image(image: Image.Image, min_face_size: float) -> Iterator[tuple[float, FaceBox]]:
    """Yield the score and the box of each detection, in descending order of score."""
    scale = min_face_size / WINDOW_SIZE
    resized = image.resize([math.ceil(length / scale) for length in image.size], reducing_gap=2)
    pixels = np.pad(np.asarray(resized), PADDING, mode="edge")
    with _detector_lock:
        detections = _get_detector().run(pixels, 0, WEAK_SCORE)
    for rectangle, score, filter_index in zip(*detections, strict=True):
        x = rectangle.dcenter().x - PADDING
        y = rectangle.dcenter().y - PADDING - BOX_OFFSET * rectangle.width()
        width_vector = scale * rectangle.width() * WIDTH_VECTORS[int(filter_index)]
        yield score, FaceBox(scale * complex(x, y), width_vector)

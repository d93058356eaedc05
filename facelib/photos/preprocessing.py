"""The per-image steps of loading: decoding, and then either alignment or resizing."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from PIL import Image

from facelib.photos.alignment import refine_box
from facelib.photos.cropping import FaceBox, Size, crop_face, resize_to_cover
from facelib.photos.decoding import decode_image
from facelib.photos.detection import detect_faces
from facelib.photos.file_sources import FileOpener

WORKING_SIDE_LENGTH = 1500  # Images are reduced, but not below the area of a square this large.
THUMBNAIL_SIZE = (160, 160)
MAX_BLANK_RANGE = 2  # In grey levels. Yale B's darkest face has a range of 3.

MAX_PRECROPPED_PIXELS = 90_000
MIN_PRECROPPED_FACE_WIDTH = 0.8  # As a fraction of the image's width.
N_SAMPLED_IMAGES = 15


class FailureKind(Enum):
    """Why an image gives no face."""

    DAMAGED = auto()
    BLANK = auto()
    NO_FACE = auto()


class Failure(NamedTuple):
    """An image that gives no face, and the reason to show in `Faces.notes`."""

    kind: FailureKind
    reason: str


class DecodedImage(NamedTuple):
    """A greyscale image, possibly reduced, and its original (width, height)."""

    image: Image.Image
    full_size: tuple[int, int]

    @property
    def shape(self) -> Size:
        """The original (height, width)."""
        return self.full_size[::-1]

    @property
    def is_small(self) -> bool:
        """Whether the image is within the size limit of a pre-cropped source."""
        return math.prod(self.full_size) <= MAX_PRECROPPED_PIXELS


class ProcessedImage(NamedTuple):
    """The output for one image.

    Attributes
    ----------
    crops : list of uint8 ndarray
        The largest face, or every face in descending order of size, or the whole image.
    boxes : int ndarray of shape (n_faces, 4)
        The left, top, right and bottom of every detected face, in the original image.
    thumbnail : Image
        The whole image at a low resolution, for duplicate detection.
    full_size : tuple of int
        The original (width, height).
    """

    crops: list[np.ndarray]
    boxes: np.ndarray
    thumbnail: Image.Image
    full_size: tuple[int, int]


def load_greyscale(open_file: FileOpener) -> DecodedImage | Failure:
    """Decode a file to greyscale at the working resolution, unless it is damaged or blank."""
    try:
        image, full_size = decode_image(open_file, WORKING_SIDE_LENGTH)
    except ValueError as error:
        return Failure(FailureKind.DAMAGED, str(error))
    image = image.convert("L")
    reduction = math.isqrt(image.width * image.height) // WORKING_SIDE_LENGTH
    if reduction > 1:
        image = image.reduce(reduction)
    minimum, maximum = image.getextrema()
    if maximum - minimum <= MAX_BLANK_RANGE:  # type: ignore[operator]
        return Failure(FailureKind.BLANK, "blank")
    return DecodedImage(image, full_size)


def measure_face_width(images: Sequence[DecodedImage]) -> float | None:
    """Estimate how tightly images are cropped.

    Parameters
    ----------
    images : list of DecodedImage
        Up to 15 evenly spaced ones are scanned.

    Returns
    -------
    fraction : float or None
        The median width of the largest detected face, relative to its image's width; or None if
        no face is detected.
    """
    sample_indices = np.unique(np.linspace(0, len(images) - 1, N_SAMPLED_IMAGES).round())
    fractions = []
    for index in sample_indices.astype(int):
        image = images[index].image
        if boxes := detect_faces(image):
            fractions.append(max(box.side_length for box in boxes) / image.width)
    return float(np.median(fractions)) if fractions else None


def keep_whole(decoded: DecodedImage, size: Size) -> ProcessedImage:
    """Take a whole image as the face, resized only if it does not have `size`."""
    crops = [resize_to_cover(decoded.image, size)]
    boxes = np.array([[0, 0, *decoded.full_size]])
    return ProcessedImage(crops, boxes, _make_thumbnail(decoded.image), decoded.full_size)


def align_faces(decoded: DecodedImage, size: Size, every_face: bool) -> ProcessedImage | Failure:
    """Detect and align the largest face of an image, or every face."""
    image = decoded.image
    boxes = [refine_box(image, box) for box in detect_faces(image, every_face)]
    if not boxes:
        return Failure(FailureKind.NO_FACE, "no face found")
    boxes.sort(key=lambda box: box.side_length, reverse=True)
    cropped_boxes = boxes if every_face else boxes[:1]
    crops = [crop_face(image, box, size) for box in cropped_boxes]
    bounds = np.array([_get_bounds(box) for box in boxes]) * decoded.full_size[0] / image.width
    bounds = bounds.clip(0, np.tile(decoded.full_size, 2)).round().astype(int)
    return ProcessedImage(crops, bounds, _make_thumbnail(image), decoded.full_size)


def _get_bounds(box: FaceBox) -> list[float]:
    """Return the left, top, right and bottom of the box without its rotation."""
    x = box.centre.real
    y = box.centre.imag
    radius = box.side_length / 2
    return [x - radius, y - radius, x + radius, y + radius]


def _make_thumbnail(image: Image.Image) -> Image.Image:
    if image.width * image.height <= math.prod(THUMBNAIL_SIZE):
        return image
    return image.resize(THUMBNAIL_SIZE, Image.Resampling.BILINEAR, reducing_gap=2)

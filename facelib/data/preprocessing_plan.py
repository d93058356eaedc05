"""The one decision that is made for each source: to align its faces, or keep its images whole."""

from collections.abc import Iterable
from typing import NamedTuple

from facelib.data.faces import Faces, ProbeSizeError
from facelib.photos.cropping import STANDARD_SIZE, Size
from facelib.photos.preprocessing import (
    MIN_PRECROPPED_FACE_WIDTH,
    DecodedImage,
    Failure,
    measure_face_width,
)

ANY_SIZE = "any"
ALIGNED_DESCRIPTION = "each face was detected and aligned"


class PreprocessingPlan(NamedTuple):
    """What to do with every image of a source.

    Attributes
    ----------
    align : bool
        Whether to detect and align faces. Otherwise whole images are kept.
    size : tuple of int
        The output's (height, width).
    description : str
        The clause for `Faces.summary`.
    resized_from : tuple of int or "any", default=None
        As in `Faces`.
    is_doubtful : bool, default=False
        Whether the description holds a caveat that must be logged.
    """

    align: bool
    size: Size
    description: str
    resized_from: Size | str | None = None
    is_doubtful: bool = False

    def check_shape(self, path: str, shape: Size) -> None:
        """Raise if a whole image of this (height, width) would not be comparable to the others."""
        if self.align or self.resized_from in (ANY_SIZE, shape) or shape == self.size:
            return
        raise ProbeSizeError(
            f"{path} is {shape[0]}×{shape[1]}, but the gallery is pre-cropped at "
            f"{self.size[0]}×{self.size[1]}. If the probes are cropped like the gallery, pass "
            "crop=False to resize them. Otherwise load both the gallery and the probes with "
            "crop=True, which aligns every face."
        )


def plan_from_gallery(gallery: Faces, crop: bool | None) -> PreprocessingPlan:
    """Plan to preprocess probes as their gallery was preprocessed.

    Parameters
    ----------
    gallery : Faces
        The loaded gallery.
    crop : bool or None
        False resizes whole images in any case. True requires an aligned gallery.

    Returns
    -------
    plan : PreprocessingPlan
        With the gallery's size.
    """
    size = gallery.images.shape[1:]
    is_gallery_forced_whole = gallery.resized_from == ANY_SIZE
    if crop is False or (crop is None and is_gallery_forced_whole):
        return PreprocessingPlan(False, size, "whole images, at the gallery's size", ANY_SIZE)
    if gallery.cropped:
        return PreprocessingPlan(True, size, f"{ALIGNED_DESCRIPTION}, as in the gallery")
    if crop:
        raise ValueError(
            "crop=True would align the probes, but the gallery's faces are not aligned. "
            "Load the gallery with crop=True too."
        )
    return PreprocessingPlan(False, size, "pre-cropped, like the gallery", gallery.resized_from)


def plan_from_images(
    decoded_images: Iterable[DecodedImage | Failure],
    crop: bool | None,
    size: Size | None,
    is_gallery: bool,
) -> PreprocessingPlan:
    """Plan a source's preprocessing from its own images.

    Parameters
    ----------
    decoded_images : iterable
        The source's images. It is consumed only while they are all small and of one size.
    crop : bool or None
        True aligns, False keeps whole images, and None aligns unless they are pre-cropped.
    size : tuple of int or None
        The requested output size. For probes it is taken to be their gallery's.
    is_gallery : bool
        Whether the images are labelled.

    Returns
    -------
    plan : PreprocessingPlan
        The decision.
    """
    alignment_plan = PreprocessingPlan(True, size or STANDARD_SIZE, ALIGNED_DESCRIPTION)
    if crop:
        return alignment_plan
    uniform_images = _collect_if_small_and_uniform(decoded_images)
    shape = uniform_images[0].shape if uniform_images else STANDARD_SIZE
    if crop is False:
        return PreprocessingPlan(False, size or shape, "whole images, as crop=False", ANY_SIZE)

    face_width = measure_face_width(uniform_images) if uniform_images else 0
    if face_width is None or face_width >= MIN_PRECROPPED_FACE_WIDTH:
        if is_gallery or size in (None, shape):
            return _plan_precropped(shape, size or shape, is_doubtful=face_width is None)
        description = f"{ALIGNED_DESCRIPTION}; if the gallery's were not, pass gallery="
        alignment_plan = alignment_plan._replace(description=description)
    if not is_gallery and alignment_plan.size != STANDARD_SIZE:
        raise ValueError(
            f"These probes are not pre-cropped at size={size}, and a gallery of that size may not "
            "be aligned. Pass gallery= in place of size, so that they follow its preprocessing."
        )
    return alignment_plan


def _plan_precropped(shape: Size, size: Size, is_doubtful: bool) -> PreprocessingPlan:
    resized_from = None if size == shape else shape
    action = "only resized" if resized_from else "kept pixel for pixel"
    description = f"pre-cropped, so {action}"
    if is_doubtful:
        description += ", although no face was detected in a sample of them"
    return PreprocessingPlan(False, size, description, resized_from, is_doubtful)


def _collect_if_small_and_uniform(
    decoded_images: Iterable[DecodedImage | Failure],
) -> list[DecodedImage]:
    """Return the usable images, or an empty list as soon as one is large or of another size."""
    images: list[DecodedImage] = []
    for decoded in decoded_images:
        if isinstance(decoded, Failure):
            continue
        images.append(decoded)
        if not decoded.is_small or decoded.shape != images[0].shape:
            return []
    return images

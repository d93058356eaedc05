"""The container that every loader returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from facelib._validation import check_images, check_labels
from facelib.photos.cropping import Size

MAX_OUTPUT_PIXELS = 10**9  # 4 GB of float32.


class ProbeSizeError(ValueError):
    """A probe does not have the size of the pre-cropped gallery that it must follow."""


def make_notes_table(rows: Iterable[tuple[str, str, bool]] = ()) -> pd.DataFrame:
    """Return the table `Faces.notes`, from rows of (path, note, kept)."""
    table = pd.DataFrame(list(rows), columns=["path", "note", "kept"])
    return table.astype({"path": str, "note": str, "kept": bool})


@dataclass(frozen=True, eq=False, repr=False)
class Faces:
    """Greyscale face images of one size, with their subject labels.

    `Faces(images, people)` wraps your own arrays. Indexing with a mask, indices or a slice selects
    images; `name`, `digest`, `summary` and `notes` then still describe the whole source.

    Parameters
    ----------
    images : array-like of shape (n_images, height, width)
        Floats from 0 to 1. uint8 pixels are scaled to that range.
    people : array-like of shape (n_images,)
        The subject of each image, or "" for a probe.
    meta : DataFrame, default=empty
        One row for each image: its relative `path`, and the source's own columns.
    name : str, default="faces"
        The source's name.
    digest : str, default=""
        The SHA-256 of the source's content.
    summary : str, default=""
        What was loaded, and how it was preprocessed.
    cropped : bool, default=False
        Whether each face was detected and aligned.
    notes : DataFrame, default=empty
        The `path`, `note` and `kept` of each image that was excluded or is doubtful.
    resized_from : tuple of int or "any", default=None
        If whole images were resized, the (height, width) that they had, or "any" for
        `crop=False`. Probes of that size are resized in the same way.
    """

    images: np.ndarray
    people: np.ndarray
    meta: pd.DataFrame = field(default_factory=pd.DataFrame)
    name: str = "faces"
    digest: str = ""
    summary: str = ""
    cropped: bool = False
    notes: pd.DataFrame = field(default_factory=make_notes_table)
    resized_from: Size | str | None = None

    def __post_init__(self) -> None:
        images = check_images(self.images) if len(self.images) else np.asarray(self.images)
        labels = check_labels(self.people, len(images), allow_empty=True)
        meta = self.meta if self.meta.shape[1] else pd.DataFrame(index=range(len(images)))
        if len(meta) != len(images):
            raise ValueError(
                f"meta must have one row for each of {len(images)} images; got {len(meta)}."
            )
        validated_fields = {
            "images": images,
            "people": labels,
            "meta": meta.reset_index(drop=True),
            "summary": self.summary or f"{format_contents(images, labels)}.",
        }
        for name, value in validated_fields.items():
            object.__setattr__(self, name, value)  # The dataclass is frozen.

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, key: Any) -> Self:
        indices = np.atleast_1d(np.arange(len(self))[key])
        meta = self.meta.iloc[indices]
        return replace(self, images=self.images[indices], people=self.people[indices], meta=meta)

    def __repr__(self) -> str:
        return f"<Faces {self.name!r}: {format_contents(self.images, self.people)}>"


def format_contents(images: np.ndarray, labels: np.ndarray) -> str:
    """Return text such as "400 images of 40 subjects, 112×92"."""
    n_images, height, width = images.shape
    text = "1 image" if n_images == 1 else f"{n_images:,} images"
    n_subjects = len(set(labels) - {""})
    if n_subjects:
        text += " of 1 subject" if n_subjects == 1 else f" of {n_subjects} subjects"
    return f"{text}, {height}×{width}"


def check_output_size(n_images: int, size: Size) -> None:
    """Raise if `n_images` images of `size` would exceed the memory limit."""
    n_pixels = n_images * size[0] * size[1]
    if n_pixels > MAX_OUTPUT_PIXELS:
        raise ValueError(
            f"size={size} gives {n_pixels:,} pixels for {n_images:,} images; the limit is "
            f"{MAX_OUTPUT_PIXELS:,}. Choose a smaller size."
        )

"""Loading a user's directory, zip archive or single photo into `Faces`."""

import hashlib
import logging
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import batched
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from facelib._progress import track_progress
from facelib.data.faces import Faces, check_output_size, format_contents, make_notes_table
from facelib.data.preprocessing_plan import PreprocessingPlan, plan_from_gallery, plan_from_images
from facelib.photos.cropping import Size
from facelib.photos.decoding import configure_pillow
from facelib.photos.duplicates import find_duplicate_groups
from facelib.photos.file_sources import FileOpener, open_source
from facelib.photos.labels import Labels
from facelib.photos.layout import LAYOUT_ADVICE, ImageListing, list_images
from facelib.photos.preprocessing import (
    DecodedImage,
    Failure,
    FailureKind,
    ProcessedImage,
    align_faces,
    keep_whole,
    load_greyscale,
)

BATCH_SIZE = 50  # Small images are decoded in batches, since each takes under a millisecond.
N_THREADS = 4  # Each may hold a whole decoded photo.
MAX_SECOND_FACE_RATIO = 0.7  # A gallery image with a larger second face is ambiguous.
MAX_LOGGED_NOTES = 10
MAX_LISTED_SUBJECTS = 5
BOX_COLUMNS = ["left", "top", "right", "bottom"]


def load_directory(
    path: Path,
    *,
    gallery: Faces | None,
    crop: bool | None,
    size: Size | None,
    skip_damaged: bool,
    as_probes: bool,
    every_face: bool,
) -> Faces:
    """Load the images at `path`. The parameters are those of `load_faces`, after validation."""
    source = open_source(path)
    with configure_pillow():
        listing = list_images(source, as_probes)
        reader = _ImageReader(source.files)
        if gallery is None:
            with closing(reader.iter_decoded(list(listing.labels))) as decoded_images:
                plan = plan_from_images(decoded_images, crop, size, listing.is_gallery)
        else:
            plan = plan_from_gallery(gallery, crop)
        check_output_size(len(listing.labels), plan.size)
        outcomes = reader.process_all(list(listing.labels), plan, every_face)

    images = {name: item for name, item in outcomes.items() if isinstance(item, ProcessedImage)}
    failures = {name: item for name, item in outcomes.items() if isinstance(item, Failure)}
    if not skip_damaged:
        _check_no_damage(path, failures)
    notes = listing.notes | {name: failure.reason for name, failure in failures.items()}
    if listing.is_gallery:
        notes |= _find_ambiguous_images(images)
        notes |= _find_duplicates(images, listing.labels, source.files)
    images = {name: image for name, image in images.items() if name not in notes}
    for name, image in images.items():
        if len(image.boxes) > len(image.crops):
            notes[name] = "more than one face; took the largest"
    return _assemble_faces(path, images, listing._replace(notes=dict(sorted(notes.items()))), plan)


class _ImageReader:
    """Decodes and preprocesses a source's files. A small file is decoded only once."""

    def __init__(self, files: dict[str, FileOpener]) -> None:
        self._files = files
        self._decoded: dict[str, DecodedImage | Failure] = {}

    def iter_decoded(self, paths: list[str]) -> Generator[DecodedImage | Failure]:
        """Yield the decoded images in order. A batch ends at its first large image."""
        batches = list(batched(paths, BATCH_SIZE, strict=False))
        with ThreadPoolExecutor(N_THREADS) as executor:
            results = executor.map(self._decode_while_small, batches, buffersize=N_THREADS)
            for images in track_progress(results, total=len(batches), desc="Decoding"):
                yield from images

    def _decode_while_small(self, paths: tuple[str, ...]) -> list[DecodedImage | Failure]:
        images = []
        for path in paths:
            decoded = load_greyscale(self._files[path])
            self._decoded[path] = decoded
            images.append(decoded)
            if isinstance(decoded, DecodedImage) and not decoded.is_small:
                break
        return images

    def process_all(
        self, paths: list[str], plan: PreprocessingPlan, every_face: bool
    ) -> dict[str, ProcessedImage | Failure]:
        def process(path: str) -> ProcessedImage | Failure:
            decoded = self._decoded.pop(path, None) or load_greyscale(self._files[path])
            if isinstance(decoded, Failure):
                return decoded
            plan.check_shape(path, decoded.shape)
            if plan.align:
                return align_faces(decoded, plan.size, every_face)
            return keep_whole(decoded, plan.size)

        # Threads slow down work that is as short as this, which mostly holds the GIL.
        is_trivial = not plan.align and len(self._decoded) == len(paths)
        with ThreadPoolExecutor(N_THREADS) as executor:
            outcomes = map(process, paths) if is_trivial else executor.map(process, paths)
            return dict(zip(track_progress(paths, desc="Loading"), outcomes, strict=True))


def _check_no_damage(path: Path, failures: dict[str, Failure]) -> None:
    lines = [
        f"\n  {name}: {failure.reason}"
        for name, failure in failures.items()
        if failure.kind is FailureKind.DAMAGED
    ]
    if lines:
        raise ValueError(
            f"Remove these photos from {path}, or pass skip_damaged=True:{''.join(lines)}"
        )


def _find_ambiguous_images(images: dict[str, ProcessedImage]) -> dict[str, str]:
    notes = {}
    for path, image in images.items():
        face_widths = image.boxes[:, 2] - image.boxes[:, 0]
        if len(face_widths) > 1 and face_widths[1] > MAX_SECOND_FACE_RATIO * face_widths[0]:
            notes[path] = "two faces of similar size: either could be this subject"
    return notes


def _find_duplicates(
    images: dict[str, ProcessedImage], labels: Labels, files: dict[str, FileOpener]
) -> dict[str, str]:
    """Return a note for each copy but the best, and for every copy whose labels conflict."""

    def get_quality(path: str) -> tuple[tuple[int, int], int]:
        with files[path]() as stream:
            return images[path].full_size, len(stream.read())

    notes = {}
    for group in find_duplicate_groups(images):
        best_path = max(group, key=get_quality)
        for path in group:
            subject = labels[path]["person"]
            conflicts = [other for other in group if labels[other]["person"] != subject]
            if conflicts:
                notes[path] = f"duplicate of {conflicts[0]}, under another subject: no copy is kept"
            elif path != best_path:
                notes[path] = f"duplicate of {best_path}"
    return notes


def _assemble_faces(
    source_path: Path,
    images: dict[str, ProcessedImage],
    listing: ImageListing,
    plan: PreprocessingPlan,
) -> Faces:
    logged_notes = list(listing.notes.items())[:MAX_LOGGED_NOTES]
    note_lines = "".join(f"\n  {path}: {note}" for path, note in logged_notes)
    subjects = list(dict.fromkeys(listing.labels[path]["person"] for path in images))
    if not images or (listing.is_gallery and len(subjects) < 2):
        problem = f"Only one subject, {subjects[0]!r}, has" if images else "There are no"
        raise ValueError(f"{problem} usable photos in {source_path}. {LAYOUT_ADVICE}{note_lines}")

    pixels = np.stack([crop for image in images.values() for crop in image.crops])
    rows = []
    for path, image in images.items():
        for box in image.boxes[: len(image.crops)]:
            row = {"path": path, **listing.labels[path]}
            rows.append(
                row if listing.is_gallery else row | dict(zip(BOX_COLUMNS, box, strict=True))
            )
    meta = pd.DataFrame(rows)
    labels = np.array(meta.pop("person").tolist())

    summary = f"Loaded {format_contents(pixels, labels)}: {plan.description}."
    summary += _format_details(subjects, listing, set(images))
    if plan.align or plan.is_doubtful or listing.notes:
        logging.getLogger("facelib.data").warning("%s%s", summary, note_lines)
    notes = make_notes_table((path, note, path in images) for path, note in listing.notes.items())
    return Faces(
        pixels,
        labels,
        meta,
        name=normalize("NFC", source_path.resolve().name),
        digest=_compute_digest(pixels, labels, meta),
        summary=summary,
        cropped=plan.align,
        notes=notes,
        resized_from=plan.resized_from,
    )


def _format_details(subjects: list[str], listing: ImageListing, kept_paths: set[str]) -> str:
    text = ""
    if listing.is_gallery:
        text += f" Subjects: {', '.join(map(repr, subjects[:MAX_LISTED_SUBJECTS]))}"
        text += " …" if len(subjects) > MAX_LISTED_SUBJECTS else "."
    if listing.label_encoding:
        text += f" labels.csv was read as {listing.label_encoding}."
    n_excluded = len(listing.notes.keys() - kept_paths)
    if n_excluded:
        text += f" Excluded {n_excluded:,} of {n_excluded + len(kept_paths):,} photos: see `notes`."
    return text


def _compute_digest(pixels: np.ndarray, labels: np.ndarray, meta: pd.DataFrame) -> str:
    header = normalize("NFC", f"{pixels.shape}{labels.tolist()}{meta.to_dict('list')}")
    digest = hashlib.sha256(header.encode())
    digest.update(pixels)
    return digest.hexdigest()

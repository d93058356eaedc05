"""Which files of a source are images, and which subject each one shows."""

import re
from collections import defaultdict
from typing import NamedTuple
from unicodedata import normalize

from natsort import natsorted, ns

from facelib.photos.decoding import is_image_file
from facelib.photos.file_sources import FileSource
from facelib.photos.labels import Labels, read_label_table

LAYOUT_ADVICE = (
    "Expected at least two subjects, as photos/ada/1.jpg and photos/alan/1.jpg, or in a labels.csv "
    "with the columns path and person. Load probes separately: with gallery=, or as a notebook's "
    "new_photos."
)
IMAGE_SUFFIX_PATTERN = re.compile(
    r"\.(jpe?g|jpe|jfif|png|p[bgpn]m|gif|bmp|tiff?|webp|hei[cf]|avif|jp2)$", re.IGNORECASE
)
UNSUPPORTED_NOTE = "not an image in a supported format"
EXCLUSION_NOTES = {
    # Most raw formats have a TIFF header, but only their thumbnail would be decoded.
    re.compile(r"\.(jxl|psd|dng|cr[23w]|nef|nrw|arw|orf|raf|rw2|pef|srw)$", re.I): UNSUPPORTED_NOTE,
    re.compile(r"_Ambient\.pgm$|\.pgm\.bad$", re.I): "Yale B's ambient-light or corrupt frame",
}
# A word of a directory's name. Subjects in a first experiment may be called test1 and test2.
SPLIT_NAME_PATTERN = re.compile(
    r"(?<![a-z])(train(ing)?|test(ing)?(?![-_ ]?\d)|validation)(set|data)?(?-i:(?![a-z]))", re.I
)
MISNAMED_TABLE_PATTERN = re.compile(r"labels\.(xlsx?|ods|numbers|tsv|csv\.\w+)", re.IGNORECASE)
YEAR_PATTERN = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
REPEATED_DIRECTORY_PATTERN = re.compile(r"^([^/]+/)\1")  # Unzipping often gives a/a/.


class ImageListing(NamedTuple):
    """The images to load from a source.

    Attributes
    ----------
    labels : dict of str to dict
        Each image's "person", which is "" for a probe, and its further columns.
    notes : dict of str to str
        The reason why each other file is excluded.
    label_encoding : str or None
        The encoding of labels.csv, if it was read.
    """

    labels: Labels
    notes: dict[str, str]
    label_encoding: str | None = None

    @property
    def is_gallery(self) -> bool:
        """Whether the images have subject labels."""
        return any(label["person"] for label in self.labels.values())


def list_images(source: FileSource, as_probes: bool) -> ImageListing:
    """Label the images of a source, from labels.csv or else from their subdirectories.

    Parameters
    ----------
    source : FileSource
        The files.
    as_probes : bool
        Ignore all labels. A source with neither labels.csv nor subdirectories always does.

    Returns
    -------
    listing : ImageListing
        In natural order of subject and path.
    """
    image_paths, notes = _find_image_paths(source)
    table_path = next((path for path in source.files if path.lower() == "labels.csv"), None)
    if not (as_probes or table_path):
        _check_no_misnamed_table(source)
    has_subdirectories = any("/" in path for path in image_paths)

    if as_probes or not (table_path or has_subdirectories):
        listing = ImageListing({path: {"person": ""} for path in image_paths}, {})
    elif table_path:
        listing = _label_from_table(source, table_path, image_paths)
    else:
        listing = _label_from_subdirectories(image_paths)
    labels = listing.labels
    order = natsorted(labels, lambda path: (labels[path]["person"], path), alg=ns.PATH | ns.IC)
    sorted_labels = {path: labels[path] for path in order}
    return listing._replace(labels=sorted_labels, notes=listing.notes | notes)


def _find_image_paths(source: FileSource) -> tuple[list[str], dict[str, str]]:
    notes = {
        path: note
        for pattern, note in EXCLUSION_NOTES.items()
        for path in source.files
        if pattern.search(path)
    }
    image_paths = [
        path
        for path in sorted(source.files.keys() - notes)
        if IMAGE_SUFFIX_PATTERN.search(path) or is_image_file(source.files[path])
    ]
    # Any other file gets a note only where a whole subject might be lost with it.
    populated_directories = {"", *map(_get_top_directory, image_paths)} if image_paths else set()
    for path in source.files:
        if _get_top_directory(path) not in populated_directories:
            notes[path] = UNSUPPORTED_NOTE
    return image_paths, notes


def _check_no_misnamed_table(source: FileSource) -> None:
    for path in filter(MISNAMED_TABLE_PATTERN.fullmatch, source.files):
        raise ValueError(f"{path} is not read: save it as CSV, under the name labels.csv.")


def _label_from_table(source: FileSource, table_path: str, image_paths: list[str]) -> ImageListing:
    table = read_label_table(source.files[table_path], image_paths, source.root_names)
    unmatched_rows = dict(table.rows)
    labels = {}
    notes = {}
    for path in image_paths:
        row = unmatched_rows.pop(normalize("NFC", path), {})
        if row.get("person"):
            labels[path] = row
        else:
            notes[path] = "no person in labels.csv"
    notes |= dict.fromkeys(unmatched_rows, "in labels.csv, but there is no such photo")
    return ImageListing(labels, notes, table.encoding)


def _label_from_subdirectories(image_paths: list[str]) -> ImageListing:
    _check_not_grouped(image_paths)
    labels = {path: {"person": _get_top_directory(path)} for path in image_paths if "/" in path}
    notes = {path: "not in a subject's subdirectory" for path in image_paths if "/" not in path}
    return ImageListing(labels, notes)


def _check_not_grouped(image_paths: list[str]) -> None:
    """Raise if the top directories seem to hold groups of subjects, such as train and test.

    train/ada/1.jpg has the same structure as ada/2019/1.jpg, so only the names distinguish them.
    """
    is_subject_like: dict[str, dict[str, bool]] = defaultdict(dict)
    for path in image_paths:
        top_name, *lower_names = REPEATED_DIRECTORY_PATTERN.sub(r"\1", path).split("/")
        if lower_names:
            child_name = lower_names[0]
            is_directory = len(lower_names) > 1
            is_year = bool(YEAR_PATTERN.search(child_name))
            is_subject_like[top_name][child_name] = is_directory and not is_year

    group_names = [
        name
        for name, children in is_subject_like.items()
        if sum(children.values()) > max(1, len(children) / 2) or SPLIT_NAME_PATTERN.search(name)
    ]
    if 2 * len(group_names) >= len(is_subject_like):
        raise ValueError(
            f"{group_names[0]}/ looks like a group of subjects. Load the directory that has one "
            f"subdirectory for each subject, after unpacking it if it is in a zip. {LAYOUT_ADVICE}"
        )


def _get_top_directory(path: str) -> str:
    """Return the first component in NFC, since macOS stores accents as separate characters."""
    return normalize("NFC", path.partition("/")[0]) if "/" in path else ""

"""The entry points that load faces from a set's name or a path."""

from pathlib import Path

from PIL import Image

from facelib._validation import check_choice, check_integer_pair
from facelib.data import archives, public_sets
from facelib.data.faces import Faces
from facelib.photos.cropping import STANDARD_SIZE, Size
from facelib.photos.decoding import configure_pillow, decode_image
from facelib.photos.file_sources import open_source

_LOADERS = {
    "orl": public_sets.load_orl,
    "yaleb": public_sets.load_yaleb,
    "london": public_sets.load_london,
    "yalea": public_sets.load_yalea,
}
NAMED_SETS = tuple(_LOADERS)
MAX_SIDE_LENGTH = 4096
MAX_ASPECT_RATIO = 8


def load_faces(
    source: str | Path,
    *,
    gallery: Faces | None = None,
    crop: bool | None = None,
    size: Size | None = None,
    skip_damaged: bool = False,
    queries: bool = False,
    every_face: bool = False,
) -> Faces:
    """Load a named set, or your own photos. `docs/data.md` has the layouts and the limits.

    Parameters
    ----------
    source : str or Path
        "orl", "yaleb", "london" or "yalea"; a directory or zip with one subdirectory for each
        subject, or with a labels.csv; or one photo or a flat directory, which are probes. Nothing
        is downloaded.
    gallery : Faces, default=None
        Load the photos as unlabelled probes, with this gallery's preprocessing and size.
    crop : bool, default=None
        True detects and aligns every face, and False keeps whole images. By default a pre-cropped
        source is kept pixel for pixel, and any other is aligned.
    size : tuple of int, default=None
        The output's (height, width). By default 112×92, or the size of a pre-cropped source.
    skip_damaged : bool, default=False
        List unreadable photos in `notes`, instead of raising a `ValueError`.
    queries : bool, default=False
        Load the photos as unlabelled probes, whatever the layout. Duplicates are kept, and `meta`
        has each face's `left`, `top`, `right` and `bottom`.
    every_face : bool, default=False
        As `queries`, with one row for each face of a photo, in descending order of size.

    Returns
    -------
    faces : Faces
        The images, their labels, and a summary that says how they were preprocessed.

    Examples
    --------
    >>> load_faces("orl")
    <Faces 'orl': 400 images of 40 subjects, 112×92>
    """
    check_choice("crop", crop, (None, True, False))
    crop = None if crop is None else bool(crop)
    size = None if size is None else _check_size(size)
    if gallery is not None:
        _check_gallery(gallery, size)
    as_probes = queries or every_face or gallery is not None
    if isinstance(source, str) and source in NAMED_SETS:
        return _load_named_set(source, crop, size, as_probes)

    from facelib.data.directory_loader import load_directory  # Slow to import.

    return load_directory(
        resolve_path(source),
        gallery=gallery,
        crop=crop,
        size=size,
        skip_damaged=skip_damaged,
        as_probes=as_probes,
        every_face=every_face,
    )


def load_photo(source: str | Path, path: str) -> Image.Image:
    """Load one of your photos, in the coordinates that the boxes in `meta` refer to.

    Parameters
    ----------
    source : str or Path
        The directory, zip or photo that was passed to `load_faces`.
    path : str
        A `path` from its `meta` or `notes`. Any other raises a `KeyError`.

    Returns
    -------
    photo : Image
        Upright, in RGB, and at full size.
    """
    open_file = open_source(resolve_path(source)).files[path]
    with configure_pillow():
        image, _ = decode_image(open_file)
        return image.convert("RGB")


def is_available(name: str) -> bool:
    """Check whether a named set is on this machine. Its content is verified when it is loaded.

    Parameters
    ----------
    name : {"orl", "yaleb", "london", "yalea"}
        The set.

    Returns
    -------
    is_available : bool
        Whether it is installed, downloaded, or in the directory that FACELIB_DATA names.
    """
    check_choice("name", name, NAMED_SETS)
    return name not in archives.ARCHIVES or archives.find_archive(name) is not None


def download_set(name: str) -> None:
    """Download a named set, unless a valid copy is available.

    Parameters
    ----------
    name : {"orl", "yaleb", "london", "yalea"}
        The set.
    """
    check_choice("name", name, NAMED_SETS)
    if name in archives.ARCHIVES:
        archives.fetch_archive(name)


def resolve_path(source: str | Path) -> Path:
    """Return `source` as an absolute path, or raise `FileNotFoundError`."""
    path = Path(source).expanduser().absolute()
    if source == "" or not (path.is_dir() or path.is_file()):
        names = ", ".join(NAMED_SETS)
        raise FileNotFoundError(
            f"{str(source)!r} is not a data set ({names}), nor found at {path}."
        )
    return path


def _check_size(size: Size) -> Size:
    check_integer_pair("size", size)
    if max(size) > min(MAX_SIDE_LENGTH, MAX_ASPECT_RATIO * min(size)):
        raise ValueError(
            f"size must have sides of at most {MAX_SIDE_LENGTH} pixels, in a ratio of at most "
            f"{MAX_ASPECT_RATIO}:1; got {size!r}."
        )
    return int(size[0]), int(size[1])


def _check_gallery(gallery: Faces, size: Size | None) -> None:
    if not isinstance(gallery, Faces):
        raise ValueError(f"gallery must be the result of load_faces; got {type(gallery).__name__}.")
    gallery_size = gallery.images.shape[1:]
    if size not in (None, gallery_size):
        raise ValueError(f"size={size} differs from the gallery's, {gallery_size}. Omit size.")


def _load_named_set(name: str, crop: bool | None, size: Size | None, as_probes: bool) -> Faces:
    if as_probes:
        raise ValueError(f"{name} is a labelled set: omit gallery, queries and every_face.")
    faces = _LOADERS[name]()
    if crop is False and faces.cropped:
        raise ValueError(f"{name} is always aligned, so crop=False does not apply.")
    if crop and not faces.cropped:
        return public_sets.align_set(faces, size or STANDARD_SIZE)
    return public_sets.resize_set(faces, size) if size else faces

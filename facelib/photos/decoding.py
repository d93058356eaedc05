"""Decoding image files into upright 8-bit images."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from facelib.photos.file_sources import FileOpener

MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "HEIF", "AVIF", "JPEG2000")
TIFF_WHITE_IS_ZERO = 0
METADATA_KEYS = {"exif", "Raw profile type exif", "xmp", "XML:com.adobe.xmp"}
BIT_DEPTHS = (1, *range(8, 130, 2))  # 1 stands for floats from 0 to 1.

_pillow_settings_lock = threading.Lock()


def is_image_file(open_file: FileOpener) -> bool:
    """Return whether a file's header is that of a supported image format."""
    try:
        with open_file() as stream:
            return bool(Image.open(stream, formats=FORMATS))
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)


def decode_image(
    open_file: FileOpener, min_side_length: int | None = None
) -> tuple[Image.Image, tuple[int, int]]:
    """Decode a file. Call this inside `configure_pillow`.

    Parameters
    ----------
    open_file : callable
        Returns the file as a binary stream.
    min_side_length : int, default=None
        Lets a larger JPEG be decoded in greyscale, at a fraction of its size.

    Returns
    -------
    image : Image
        Upright, with 8 bits for each channel, and composited on white.
    full_size : tuple of int
        The upright (width, height) before any reduction.

    Raises
    ------
    ValueError
        If the file is damaged or too large. The message is the reason.
    """
    try:
        return _decode_stream(open_file, min_side_length)
    except Image.DecompressionBombError:
        raise ValueError(f"over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise ValueError("damaged, or not in the format that its suffix implies") from None
    except Exception as error:  # The decoders have no common exception type.
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        if isinstance(error, MemoryError) or "out of memory" in reason:
            raise MemoryError("There is too little memory to decode the photos.") from None
        raise ValueError(f"damaged or unreadable ({reason})") from None


def _decode_stream(
    open_file: FileOpener, min_side_length: int | None
) -> tuple[Image.Image, tuple[int, int]]:
    # Given a path, Pillow memory-maps a TIFF, and then corrupts a rotated one.
    with open_file() as stream:
        Image.open(stream, formats=FORMATS).verify()  # Decoding alone skips PNG's checksums.
        image = Image.open(stream, formats=FORMATS)
        short_side, long_side = sorted(image.size)
        if min_side_length and short_side > min_side_length:
            image.draft("L", (min_side_length, min_side_length))
        image.load()
        photometric = image.getexif().get(ExifTags.Base.PhotometricInterpretation)
        is_inverted = image.format == "TIFF" and photometric == TIFF_WHITE_IS_ZERO
        # The tags are parsed by now. Pillow would fail to write a malformed one back.
        image.info = {key: image.info[key] for key in image.info.keys() - METADATA_KEYS}
        ImageOps.exif_transpose(image, in_place=True)
        is_landscape = image.width > image.height
        full_size = (long_side, short_side) if is_landscape else (short_side, long_side)
        return _convert_to_8_bit(image, is_inverted), full_size


def _convert_to_8_bit(image: Image.Image, is_inverted: bool) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255 instead of scaling.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0)
        # Files rarely state how many of their bits the sensor used.
        white = next(2**depth - 1 for depth in BIT_DEPTHS if values.max() < 2**depth)
        if is_inverted:  # Pillow inverts only images of up to 8 bits.
            values = white - values
        return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode == "LAB":  # Pillow cannot convert it directly to greyscale.
        return image.convert("RGB")
    return image


@contextmanager
def configure_pillow() -> Iterator[None]:
    """Apply facelib's values of Pillow's global settings, and then restore the user's."""
    import pillow_heif  # Slow to import, and the named sets do not need it.

    pillow_heif.register_heif_opener()
    with _pillow_settings_lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # Unlike our errors, they name no file.
        previous_max_pixels = Image.MAX_IMAGE_PIXELS
        previous_load_truncated = ImageFile.LOAD_TRUNCATED_IMAGES
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow raises only above twice its limit.
        ImageFile.LOAD_TRUNCATED_IMAGES = False
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = previous_max_pixels
            ImageFile.LOAD_TRUNCATED_IMAGES = previous_load_truncated

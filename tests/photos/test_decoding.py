import struct
import zlib
from io import BytesIO
from unittest.mock import Mock

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile

from facelib.data import load_faces

FORMATS = ["JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "HEIF"]
# For each EXIF orientation, the transposition from the upright image to the stored one.
TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture(scope="module")
def measure_error(write_directory, get_face):
    """Return a file's mean absolute difference from the first ORL image, in grey levels."""

    def load_and_compare(content, file_name="photo"):
        [image] = load_faces(write_directory({file_name: content}), crop=False).images
        return np.abs(255 * image - get_face(0)).mean()

    return load_and_compare


@pytest.mark.parametrize("image_format", FORMATS)
@pytest.mark.parametrize("file_name", ["photo", "photo.JPG", "photo.txt"])
def test_format_is_detected_regardless_of_suffix(
    image_format, file_name, get_face, encode_image, measure_error
):
    options = {} if image_format == "TIFF" else {"quality": 95}
    content = encode_image(get_face(0), image_format, **options)
    assert measure_error(content, file_name) < 2


@pytest.mark.parametrize(
    ("mode", "image_format", "tolerance"),
    [
        ("RGB", "PNG", 0.01),
        ("RGBA", "PNG", 0.01),
        ("LA", "PNG", 0.01),
        ("P", "PNG", 0.01),
        ("CMYK", "JPEG", 4),
        ("CMYK", "TIFF", 0.01),
    ],
)
def test_colour_modes_decode_to_same_pixels(
    mode, image_format, tolerance, get_face, encode_image, measure_error
):
    content = encode_image(get_face(0).convert(mode), image_format)
    assert measure_error(content) < tolerance


def test_lab_colour_tiff_is_decoded(get_face, write_directory, encode_image):
    lab_image = get_face(0).convert("RGB").convert("LAB")
    root = write_directory({"a.tif": encode_image(lab_image, "TIFF"), "b.png": get_face(0)})
    actual, expected = load_faces(root, crop=False).images
    assert np.abs(actual - expected).max() < 0.02


@pytest.mark.parametrize(
    ("dtype", "white_level", "image_format"),
    [
        ("u2", 65535, "PNG"),
        ("u2", 65535, "PPM"),
        (">u2", 65535, "TIFF"),
        ("u2", 255, "PNG"),
        ("u2", 1023, "PNG"),
        ("u2", 4095, "PNG"),
        ("u2", 16383, "TIFF"),
        ("f4", 255, "TIFF"),
        ("f4", 1, "TIFF"),
    ],
)
def test_high_bit_depth_is_scaled_without_clipping(
    dtype, white_level, image_format, orl_pixels, encode_image, measure_error
):
    pixels = (orl_pixels[0, 0] * (white_level / 255)).astype(dtype)
    content = encode_image(Image.fromarray(pixels), image_format)
    assert measure_error(content) < 0.01


@pytest.mark.parametrize(("dtype", "max_value"), [("u1", 255), ("u2", 65535)])
def test_white_is_zero_tiff_is_inverted(dtype, max_value, orl_pixels, measure_error):
    inverted_pixels = (max_value - orl_pixels[0, 0] * (max_value / 255)).astype(dtype)
    buffer = BytesIO()
    tifffile.imwrite(buffer, inverted_pixels, photometric="miniswhite")
    assert measure_error(buffer.getvalue()) < 0.01


def test_transparency_is_composited_on_white(get_face, write_directory):
    image = get_face(0).convert("RGBA")
    image.paste((9, 9, 9, 0), (0, 0, 92, 10))
    faces = load_faces(write_directory({"a.png": image}), crop=False)
    np.testing.assert_array_equal(faces.images[0, :10], 1)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", TRANSPOSITIONS)
def test_exif_orientation_is_applied(
    image_format, orientation, get_face, encode_image, measure_error
):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored_image = get_face(0).transpose(TRANSPOSITIONS[orientation])
    content = encode_image(stored_image, image_format, exif=exif.tobytes())
    assert measure_error(content) < 5


def test_malformed_unused_exif_tag_is_ignored(get_face, encode_image, measure_error):
    header = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2)
    orientation_tag = struct.pack("<HHIHH", ExifTags.Base.Orientation, 3, 1, 6, 0)
    text_resolution_tag = struct.pack("<HHI4s", ExifTags.Base.XResolution, 2, 3, b"72")
    exif = header + orientation_tag + text_resolution_tag + bytes(4)
    stored_image = get_face(0).transpose(TRANSPOSITIONS[6])
    assert measure_error(encode_image(stored_image, "JPEG", exif=exif)) < 5


@settings(max_examples=60)
@given(image_format=st.sampled_from(FORMATS), fraction=st.floats(0, 0.98))
def test_truncated_file_raises(image_format, fraction, get_face, encode_image, write_directory):
    content = encode_image(get_face(0), image_format)
    root = write_directory({"truncated.png": content[: int(fraction * len(content))]})
    with pytest.raises(ValueError, match="truncated.png: damaged"):
        load_faces(root)


def test_damaged_files_are_all_listed_and_can_be_skipped(
    minimal_gallery, get_face, encode_image, write_directory, monkeypatch
):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    jpeg = encode_image(get_face(2), "JPEG")
    png = encode_image(get_face(0))
    damaged_files = {
        "a/empty.JPG": b"",
        "a/no suffix": jpeg[:1200],
        "b/text.png": b"not an image",
        "b/zeroed.png": png[: len(png) // 2].ljust(len(png), b"\0"),
    }
    root = write_directory(minimal_gallery | damaged_files)
    (root / "b/link.jpg").symlink_to("missing.jpg")
    expected_paths = {*damaged_files, "b/link.jpg"}

    with pytest.raises(ValueError, match="skip_damaged=True") as error:
        load_faces(root)
    for path in expected_paths:
        assert path in str(error.value)

    faces = load_faces(root, skip_damaged=True)
    assert set(faces.notes.path) == expected_paths
    assert not faces.notes.kept.any()
    assert len(faces) == 2
    assert "Excluded 5 of 7" in faces.summary
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_memory_error_is_not_reported_as_damage(minimal_gallery, write_directory, monkeypatch):
    root = write_directory(minimal_gallery)
    monkeypatch.setattr(ImageFile.ImageFile, "load", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError, match="too little memory"):
        load_faces(root, skip_damaged=True)


@pytest.mark.parametrize(
    ("width", "height", "reason"),
    [(16320, 12240, "damaged"), (20000, 12501, "over the limit of 250 megapixels")],
)
def test_pixel_limit_is_checked_from_header(
    width, height, reason, get_face, encode_image, write_directory
):
    png = encode_image(get_face(0))
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    root = write_directory({"huge.png": png[:12] + header + checksum + png[33:200]})
    original_limit = Image.MAX_IMAGE_PIXELS
    with pytest.raises(ValueError, match=f"huge.png: {reason}"):
        load_faces(root)
    assert original_limit == Image.MAX_IMAGE_PIXELS

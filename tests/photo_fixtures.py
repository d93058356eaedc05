"""Fixtures that build image files, directories and zip archives from ORL faces."""

import zipfile
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facelib.data import load_faces

pillow_heif.register_heif_opener()


@pytest.fixture(scope="session")
def orl_pixels():
    """ORL as uint8, of shape (n_subjects, n_shots, height, width)."""
    pixels = (load_faces("orl").images * 255).round().astype(np.uint8)
    return pixels.reshape(40, 10, 112, 92)


@pytest.fixture(scope="session")
def get_face(orl_pixels):
    """Return a copy of one ORL image, by zero-based subject and shot index."""

    def get_image(subject, shot=0):
        return Image.fromarray(orl_pixels[subject, shot].copy())

    return get_image


@pytest.fixture(scope="session")
def make_portrait():
    """Paste a face, scaled by `zoom` and rotated by `tilt` degrees anticlockwise, on `backdrop`.

    A given `backdrop` is modified in place. The default is a uniform 480×360 image.
    """

    def paste_face(face, centre=(240, 180), zoom=1.5, tilt=0, backdrop=None):
        photo = backdrop or Image.new("L", (480, 360), 70)
        scaled = face.resize((round(face.width * zoom), round(face.height * zoom)))
        rotated = scaled.convert("LA").rotate(tilt, Image.Resampling.BICUBIC, expand=True)
        left = centre[0] - rotated.width // 2
        top = centre[1] - rotated.height // 2
        photo.paste(rotated, (left, top), mask=rotated)
        return photo

    return paste_face


@pytest.fixture(scope="session")
def encode_image():
    """Return the content of an image file. `options` are passed to `Image.save`."""

    def save_to_bytes(image, image_format="PNG", **options):
        buffer = BytesIO()
        image.save(buffer, image_format, **options)
        return buffer.getvalue()

    return save_to_bytes


@pytest.fixture(scope="session")
def write_directory(tmp_path_factory, encode_image):
    """Write {relative path: bytes, or an image to save as PNG} to a new directory."""

    def write_files(files):
        root = tmp_path_factory.mktemp("photos")
        for path, item in files.items():
            content = item if isinstance(item, bytes) else encode_image(item)
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        return root

    return write_files


@pytest.fixture(scope="session")
def write_zip(tmp_path_factory, encode_image):
    """As `write_directory`, but to a new zip archive."""

    def write_entries(files, compression=zipfile.ZIP_DEFLATED):
        zip_path = tmp_path_factory.mktemp("archive") / "photos.zip"
        with zipfile.ZipFile(zip_path, "w", compression) as archive:
            for path, item in files.items():
                content = item if isinstance(item, bytes) else encode_image(item)
                archive.writestr(path, content)
        return zip_path

    return write_entries


@pytest.fixture
def minimal_gallery(get_face):
    """The files of a pre-cropped gallery of two subjects, with one image each."""
    return {"a/1.png": get_face(0), "b/1.png": get_face(1)}

"""Sets of encoded image files for the loader's benchmarks, and their simulated variations."""

import tempfile
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from facelib import Faces, load_faces
from facelib.data.archives import read_archive
from facelib.photos.cropping import Size, resample_region

type Files = dict[str, bytes]  # The content by relative path.

DEFAULT_JPEG_QUALITY = 90
GAMMA = 2.2
SENSOR_NOISE_STD = 2  # In grey levels.
MAX_ZOOM_DEVIATION = 0.07


class Framing(NamedTuple):
    """The composition of a simulated photo."""

    size: Size
    face_fraction: float  # The face's side length, relative to the image's height.
    max_rotation: float  # In degrees.
    max_offset: float  # From the image's centre, in side lengths of the face.


FRAMINGS = {
    "wide": Framing((720, 960), 0.14, 3, 1.5),
    "shoulders": Framing((800, 600), 0.3, 3, 0.2),
    "passport": Framing((531, 413), 0.55, 2, 0.03),
    "avatar": Framing((400, 400), 0.6, 5, 0.1),
    "selfie": Framing((960, 720), 0.5, 15, 0.2),
    "thumbnail": Framing((96, 96), 0.6, 5, 0.1),
    "tight crop": Framing((100, 100), 1.0, 2, 0.03),
}


def load_files(files: Files, **options: Any) -> Faces:
    """Write `files` to a temporary directory, and call `load_faces` on it."""
    with tempfile.TemporaryDirectory() as directory:
        for relative_path, content in files.items():
            path = Path(directory, relative_path)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return load_faces(directory, **options)


def encode_image(
    image: Image.Image, image_format: str = "JPEG", quality: int = DEFAULT_JPEG_QUALITY
) -> bytes:
    buffer = BytesIO()
    image.save(buffer, image_format, quality=quality)
    return buffer.getvalue()


def decode_image(content: bytes, mode: str = "RGB") -> Image.Image:
    return Image.open(BytesIO(content)).convert(mode)


def convert_to_images(faces: Faces) -> dict[str, Image.Image]:
    """Return each face as an 8-bit image, by a path such as s1/0.png."""
    pixels = (255 * faces.images).round().astype(np.uint8)
    return {
        f"{subject}/{index}.png": Image.fromarray(pixels[index])
        for index, subject in enumerate(faces.people)
    }


def read_fei(archive_path: str) -> Files:
    """Return each photo by a path such as 1/1-11.jpg."""
    files = {}
    with zipfile.ZipFile(archive_path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".jpg"):
                relative_path = "/".join(name.split("/")[-2:])
                files[relative_path] = archive.read(name)
    return files


def read_yalea() -> Files:
    """Return each distinct photo by a path such as subject01/happy."""
    files = read_archive("yalea")
    distinct_paths = load_faces("yalea").meta.path
    return {Path(path).name.replace(".", "/"): files[path] for path in distinct_paths}


def underexpose_photo(content: bytes, n_stops: int, rng: np.random.Generator) -> bytes:
    """Reduce the exposure, and add sensor noise."""
    pixels = np.asarray(decode_image(content)) * 0.5 ** (n_stops / GAMMA)
    noise = rng.normal(0, SENSOR_NOISE_STD, pixels.shape[:2])
    noisy_pixels = (pixels + noise[..., None]).round().clip(0, 255).astype(np.uint8)
    return encode_image(Image.fromarray(noisy_pixels))


def reframe_photos(files: Files, boxes: pd.DataFrame, framing: Framing, seed: int) -> Files:
    """Resample each photo around its face box, with edge padding beyond the original."""
    rng = np.random.default_rng(seed)
    face_pixels = framing.face_fraction * framing.size[0]
    reframed_files = {}
    for path, box in boxes.iterrows():
        zoom, rotation, x_offset, y_offset = rng.uniform(-1, 1, 4)
        side_length = box.right - box.left
        scale = side_length * (1 + MAX_ZOOM_DEVIATION * zoom) / face_pixels
        step = scale * np.exp(1j * np.radians(framing.max_rotation * rotation))
        face_centre = complex(box.left + box.right, box.top + box.bottom) / 2
        centre = face_centre + framing.max_offset * side_length * complex(x_offset, y_offset)
        channels = [
            resample_region(np.asarray(channel), centre, step, framing.size)
            for channel in decode_image(files[path]).split()
        ]
        reframed_files[path] = encode_image(Image.fromarray(np.dstack(channels)))
    return reframed_files


def make_jpeg_copies(images: dict[str, Image.Image], scale: float, quality: int) -> Files:
    """Return a resized copy of each image, with .jpg appended to its path."""
    copies = {}
    for path, image in images.items():
        size = [round(scale * length) for length in image.size]
        copies[f"{path}.jpg"] = encode_image(image.resize(size), "JPEG", quality)
    return copies

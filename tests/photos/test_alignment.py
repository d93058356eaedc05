import cmath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from facelib import recognizer
from facelib.data import load_faces
from facelib.photos.alignment import refine_box
from facelib.photos.detection import detect_faces
from tests.photos.helpers import BOX_COLUMNS, colourise, correlate_faces

TIGHT_BOX = (2, 18, 90, 106)  # A square from the forehead to the chin of an ORL image.


def locate_only_face(photo):
    [coarse_box] = detect_faces(photo)
    return refine_box(photo, coarse_box)


@pytest.fixture(scope="module")
def photo_styles(make_portrait):
    """Functions from an ORL image to a photo in which the face does not fill the frame."""

    def centre_face(face, size, zoom, tilt=0):
        centre = (size[0] // 2, size[1] // 2)
        return make_portrait(face, centre, zoom, tilt, backdrop=Image.new("L", size, 70))

    return {
        "wide": lambda face: centre_face(face, (480, 360), 0.9),
        "passport": lambda face: centre_face(face, (280, 360), 2.3),
        "selfie": lambda face: centre_face(face, (360, 480), 3, tilt=12),
        "small colour avatar": lambda face: colourise(centre_face(face, (96, 96), 0.75)),
        "small grey avatar": lambda face: centre_face(face, (150, 150), 1),
    }


@pytest.fixture(scope="module")
def precropped_styles():
    """Functions from an ORL image to a crop that needs crop=True to be aligned."""
    return {
        "small colour crop": lambda face: colourise(face.resize((115, 140))),
        "tight grey crop": lambda face: face.resize((100, 100), box=TIGHT_BOX),
        "large tight crop": lambda face: face.resize((280, 280), box=TIGHT_BOX),
        "tight crop of ORL's size": lambda face: face.resize((92, 112), box=(8, 16, 84, 108)),
    }


def test_alignment_is_consistent_between_every_pair_of_styles(
    photo_styles, precropped_styles, get_face, write_directory
):
    subjects = [str(index) for index in range(1, 11)]
    faces_by_style = {}
    for style, transform in (photo_styles | precropped_styles).items():
        files = {f"{subject}/1.png": transform(get_face(int(subject))) for subject in subjects}
        crop = True if style in precropped_styles else None
        faces = load_faces(write_directory(files), crop=crop)
        assert faces.cropped, style
        assert faces.people.tolist() == subjects, style
        faces_by_style[style] = faces

    for gallery_style, gallery in faces_by_style.items():
        model = recognizer("gabor-fusion").fit(gallery.images, gallery.people)
        for probe_style, probes in faces_by_style.items():
            assert model.predict(probes.images).tolist() == subjects, (gallery_style, probe_style)
            correlations = list(map(correlate_faces, gallery.images, probes.images, strict=True))
            assert np.median(correlations) > 0.85, (gallery_style, probe_style)


def test_single_probe_gets_same_pixels_as_in_its_gallery(
    photo_styles, precropped_styles, get_face, write_directory
):
    transforms = (photo_styles | precropped_styles).values()
    files = {
        f"{subject}/1.png": transform(get_face(subject))
        for subject, transform in enumerate(transforms, start=1)
    }
    root = write_directory(files)
    gallery = load_faces(root)
    assert gallery.summary.startswith("Loaded 9 images of 9 subjects, 112×92: each face was")
    for path, expected in zip(gallery.meta.path, gallery.images, strict=True):
        [actual] = load_faces(root / path, gallery=gallery).images
        np.testing.assert_array_equal(actual, expected)


@settings(max_examples=20)
@given(
    centre=st.tuples(st.integers(140, 340), st.integers(140, 220)),
    zoom=st.floats(0.7, 2),
    tilt=st.floats(-30, 30),
)
def test_refined_box_follows_translation_scaling_and_rotation(
    centre, zoom, tilt, get_face, make_portrait
):
    reference = locate_only_face(make_portrait(get_face(4), (240, 180), zoom=1))
    actual = locate_only_face(make_portrait(get_face(4), centre, zoom, tilt))
    scaled_rotation = cmath.rect(zoom, -np.radians(tilt))
    expected_centre = complex(*centre) + (reference.centre - (240 + 180j)) * scaled_rotation
    expected_width_vector = reference.width_vector * scaled_rotation
    assert abs(actual.centre - expected_centre) < 0.03 * actual.side_length
    assert actual.width_vector == pytest.approx(expected_width_vector, rel=0.1)


def test_box_in_real_photo_is_stable_under_darkening(write_directory):
    files = {f"{divisor}.png": Image.fromarray(data.astronaut() // divisor) for divisor in (1, 2)}
    actual = load_faces(write_directory(files)).meta[BOX_COLUMNS].to_numpy()
    expected = [174, 66, 274, 166]
    assert np.abs(actual - expected).max() < 10
    assert np.ptp(actual, axis=0).max() <= 4


def test_alignment_is_independent_of_colour(get_face, write_directory):
    colour_image = colourise(get_face(4).resize((100, 100), box=TIGHT_BOX))
    root = write_directory({"1.png": colour_image, "2.png": colour_image.convert("L")})
    actual, expected = load_faces(root, crop=True).images
    np.testing.assert_array_equal(actual, expected)

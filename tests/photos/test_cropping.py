import cmath

import numpy as np

from facelib.data import load_faces
from facelib.photos.cropping import FaceBox, crop_face
from tests.photos.helpers import correlate_faces, to_pixels


def test_crop_face_inverts_scaling_and_rotation(get_face, orl_pixels, make_portrait):
    photo = make_portrait(get_face(0), zoom=2, tilt=20)
    width_vector = cmath.rect(2 * 112 / 1.24, np.radians(-20))
    box = FaceBox(240 + 180j + 0.06j * width_vector, width_vector)
    actual = crop_face(photo, box)
    assert correlate_faces(actual, orl_pixels[0, 0]) > 0.98


def test_resizing_to_other_aspect_ratio_trims_without_stretching(
    minimal_gallery, orl_pixels, write_directory
):
    faces = load_faces(write_directory(minimal_gallery), size=(92, 92))
    expected = orl_pixels[:2, 0, 10:102]
    np.testing.assert_array_equal(to_pixels(faces), expected)

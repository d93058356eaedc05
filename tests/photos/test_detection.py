import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from facelib.data import load_faces
from tests.photos.helpers import BOX_COLUMNS, get_note_rows

GRADIENT = Image.linear_gradient("L").resize((320, 240))


def test_images_without_face_are_excluded(minimal_gallery, write_directory):
    scenes = {"a/gradient.png": GRADIENT, "a/small.png": Image.fromarray(data.coffee()).reduce(4)}
    faces = load_faces(write_directory(minimal_gallery | scenes))
    assert len(faces) == 2
    assert faces.notes.note.tolist() == ["no face found"] * 2


def test_only_probe_without_face_raises(write_directory):
    with pytest.raises(ValueError, match="gradient.png: no face found"):
        load_faces(write_directory({"gradient.png": GRADIENT}), crop=True)


@pytest.mark.parametrize("crop", [None, True])
def test_face_below_minimum_size_is_excluded(crop, get_face, make_portrait, write_directory):
    photo = make_portrait(get_face(5))
    box = load_faces(write_directory({"1.png": photo})).meta.loc[0, BOX_COLUMNS]
    root = write_directory({"1.png": photo.resize((24, 24), box=tuple(box)), "2.png": photo})
    faces = load_faces(root, crop=crop)
    assert faces.meta.path.tolist() == ["2.png"]
    assert get_note_rows(faces) == [["1.png", "no face found", False]]


@settings(max_examples=15)
@given(height=st.sampled_from([1, 2, 30, 300]), width=st.sampled_from([3, 40, 3000]))
def test_noise_of_any_shape_has_no_face(height, width, get_face, write_directory):
    noise = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    faces = load_faces(write_directory({"1.png": get_face(0), "2.png": Image.fromarray(noise)}))
    assert get_note_rows(faces) == [["2.png", "no face found", False]]


def test_every_face_detects_thirty_small_faces(get_face, make_portrait, write_directory):
    photo = Image.new("L", (3000, 2000), 70)  # Each face spans a thirtieth of its side.
    for subject in range(30):
        row, column = divmod(subject, 6)
        centre = (300 + 480 * column, 200 + 380 * row)
        make_portrait(get_face(subject), centre, 0.95, backdrop=photo)
    faces = load_faces(write_directory({"group.png": photo}), every_face=True)
    assert len(faces) == 30

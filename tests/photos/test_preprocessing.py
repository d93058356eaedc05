import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from facelib import recognizer
from facelib.data import load_faces, load_photo
from tests.photos.helpers import BOX_COLUMNS, correlate_faces, get_note_rows, to_pixels


@given(size=st.tuples(st.integers(1, 700), st.integers(1, 700)), grey_level=st.integers(0, 255))
def test_blank_image_is_excluded(size, grey_level, get_face, write_directory):
    root = write_directory({"1.png": get_face(0), "2.png": Image.new("L", size, grey_level)})
    assert get_note_rows(load_faces(root)) == [["2.png", "blank", False]]


@pytest.mark.parametrize("writer_name", ["write_directory", "write_zip"])
def test_every_face_boxes_refer_to_upright_full_size_photo(
    writer_name, get_face, make_portrait, encode_image, request
):
    scale = 5
    centres = [(x, y) for y in (120, 330) for x in (110, 320, 530)]
    face_images = [get_face(subject) for subject in range(1, 7)]
    group_photo = Image.new("L", (640, 450), 70)
    for index, centre in enumerate(centres):
        make_portrait(face_images[index], centre, 1.4 - 0.17 * index, backdrop=group_photo)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored_photo = group_photo.resize((640 * scale, 450 * scale)).rotate(90, expand=True)
    write_source = request.getfixturevalue(writer_name)
    source = write_source({"group.jpg": encode_image(stored_photo, "JPEG", exif=exif)})

    faces = load_faces(source, every_face=True)
    assert faces.meta.path.tolist() == ["group.jpg"] * 6
    assert faces.notes.empty

    boxes = faces.meta[BOX_COLUMNS].to_numpy() / scale
    actual_centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    nearest_indices = [
        np.linalg.norm(centre - centres, axis=1).argmin() for centre in actual_centres
    ]
    assert sorted(nearest_indices) == list(range(6))
    expected_centres = np.take(centres, nearest_indices, axis=0)
    assert np.abs(actual_centres - expected_centres).max() < 18

    model = recognizer("gabor-fusion").fit(np.stack(face_images), range(6))
    assert model.predict(faces.images).tolist() == nearest_indices

    photo = load_photo(source, "group.jpg")
    assert photo.mode == "RGB"
    assert photo.size == (3200, 2250)
    reduced_pixels = np.asarray(photo.convert("L").reduce(scale), float)
    assert np.abs(reduced_pixels - group_photo).mean() < 2


def test_crop_false_keeps_background_of_portrait(get_face, make_portrait, write_directory):
    faces = load_faces(write_directory({"1.png": make_portrait(get_face(4))}), crop=False)
    assert not faces.cropped
    assert faces.images[0, :20] == pytest.approx(70 / 255)


def test_crop_true_aligns_precropped_face(get_face, orl_pixels, make_portrait, write_directory):
    actual = load_faces(write_directory({"1.png": get_face(4)}), crop=True)
    expected = load_faces(write_directory({"1.png": make_portrait(get_face(4))}))
    assert actual.cropped
    assert not np.array_equal(to_pixels(actual)[0], orl_pixels[4, 0])
    assert correlate_faces(actual.images[0], expected.images[0]) > 0.9

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facelib.data import load_faces
from facelib.photos import duplicates
from facelib.photos.preprocessing import DecodedImage, keep_whole
from tests.photos.helpers import get_note_rows

GRADIENT = Image.linear_gradient("L").resize((480, 360))
BACKDROPS = {"uniform": Image.new("L", (480, 360), 70), "gradient": GRADIENT}


@settings(max_examples=20)
@given(
    subject=st.integers(1, 39),
    scale=st.sampled_from([1, 0.7, 0.5, 0.25]),
    quality=st.integers(75, 95),
    is_portrait=st.booleans(),
)
def test_highest_quality_copy_is_kept(
    subject, scale, quality, is_portrait, get_face, make_portrait, encode_image, write_directory
):
    files = {"a/2.png": get_face(subject), "a/3.png": get_face(subject, 5), "b/1.png": get_face(0)}
    if is_portrait:
        files = {path: make_portrait(face, zoom=2.2) for path, face in files.items()}
    original = files["a/2.png"]
    copy = original.resize((round(original.width * scale), round(original.height * scale)))
    files["a/1.jpg"] = encode_image(copy, "JPEG", quality=quality)
    # A quarter-size crop is too small for the detector, so alignment would exclude it first.
    crop = False if scale == 0.25 and not is_portrait else None
    faces = load_faces(write_directory(files), crop=crop)
    assert get_note_rows(faces) == [["a/1.jpg", "duplicate of a/2.png", False]]


@pytest.mark.parametrize("crop", [False, True])
def test_smaller_copies_do_not_change_digest(crop, minimal_gallery, write_directory):
    copies = {
        f"{path}.{factor}.png": image.reduce(factor)
        for path, image in minimal_gallery.items()
        for factor in (2, 4)
    }
    actual = load_faces(write_directory(copies | minimal_gallery), crop=crop)
    expected = load_faces(write_directory(minimal_gallery), crop=crop)
    assert actual.digest == expected.digest


def test_copies_under_two_subjects_are_both_excluded(
    minimal_gallery, get_face, write_directory, caplog
):
    copies = {"a/2.png": get_face(2), "b/2.png": get_face(2)}
    faces = load_faces(write_directory(minimal_gallery | copies))
    assert faces.meta.path.tolist() == ["a/1.png", "b/1.png"]
    assert faces.notes.path.tolist() == ["a/2.png", "b/2.png"]
    assert "a/2.png: duplicate of b/2.png, under another subject" in caplog.text


def test_aligned_shots_on_shared_backdrop_are_all_kept(get_face, make_portrait, write_directory):
    backdrop = Image.linear_gradient("L").resize((640, 480))
    files = {
        f"{subject}/{shot}.png": make_portrait(
            get_face(subject, shot), zoom=0.8, backdrop=backdrop.copy()
        )
        for subject in (1, 3)
        for shot in range(3)
    }
    assert len(load_faces(write_directory(files))) == 6


@pytest.mark.parametrize("backdrop_name", BACKDROPS)
@pytest.mark.parametrize("zoom", [0.4, 0.8])
def test_whole_images_on_shared_backdrop_lose_only_true_copy(
    backdrop_name, zoom, get_face, make_portrait, encode_image, write_directory
):
    backdrop = BACKDROPS[backdrop_name]
    portraits = {
        f"{subject}/1.png": make_portrait(get_face(subject), zoom=zoom, backdrop=backdrop.copy())
        for subject in range(40)
    }
    copy = encode_image(portraits["7/1.png"], "JPEG")
    faces = load_faces(write_directory(portraits | {"7/copy.jpg": copy}), crop=False)
    assert faces.people.tolist() == [str(subject) for subject in range(40)]
    # The copies have the same resolution, so either may be kept.
    [kept_path] = faces.meta.path[faces.people == "7"]
    [excluded_path] = {"7/1.png", "7/copy.jpg"} - {kept_path}
    assert get_note_rows(faces) == [[excluded_path, f"duplicate of {kept_path}", False]]


def test_images_that_differ_only_in_fine_detail_are_both_kept(
    minimal_gallery, orl_pixels, write_directory
):
    stripes = 12 * np.sin(2 * np.pi * np.arange(112) / 11)[:, None]
    striped_pixels = (orl_pixels[0, 0] + stripes).clip(0, 255).astype(np.uint8)
    root = write_directory(minimal_gallery | {"a/2.png": Image.fromarray(striped_pixels)})
    assert load_faces(root).notes.empty


def test_gradual_change_does_not_chain_into_one_group(get_face, write_directory):
    frames = {
        f"a/{index}.png": Image.blend(get_face(0), get_face(0, 1), index / 60)
        for index in range(61)
    }
    faces = load_faces(write_directory(frames | {"b/1.png": get_face(1)}), crop=False)
    n_kept_frames = np.count_nonzero(faces.people == "a")
    assert 7 <= n_kept_frames < 31


def test_comparison_count_is_linear_on_shared_backdrop(get_face, make_portrait, monkeypatch):
    n_images = 41  # The last is a copy of the first.
    images = {}
    for index in range(n_images):
        photo = make_portrait(get_face(index % 40), zoom=0.4, backdrop=GRADIENT.copy())
        images[str(index)] = keep_whole(DecodedImage(photo, photo.size), (112, 92))
    are_copies = Mock(wraps=duplicates._are_copies)
    monkeypatch.setattr(duplicates, "_are_copies", are_copies)
    assert duplicates.find_duplicate_groups(images) == [["0", "40"]]
    assert n_images < are_copies.call_count <= 5 * n_images

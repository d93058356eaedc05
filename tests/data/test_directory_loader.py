import re

import numpy as np
import pytest

from facelib import _paths
from facelib.data import load_faces
from tests.photos.helpers import correlate_faces, get_note_rows


def test_orl_directory_matches_named_set(orl, get_face, write_directory, caplog):
    files = {
        f"s{subject + 1}/{shot + 1}.png": get_face(subject, shot)
        for subject, shot in np.ndindex(40, 10)
    }
    actual = load_faces(write_directory(files))
    np.testing.assert_array_equal(actual.images, orl.images)
    np.testing.assert_array_equal(actual.people, orl.people)
    assert actual.meta.path.tolist() == list(files)
    assert actual.notes.empty
    assert not actual.cropped
    assert not caplog.text


def test_digest_depends_on_pixels_and_labels(minimal_gallery, get_face, write_directory):
    variants = [
        minimal_gallery,
        minimal_gallery | {"a/1.png": get_face(0, 1)},
        {"a/1.png": get_face(0), "c/1.png": get_face(1)},
    ]
    digests = {load_faces(write_directory(files)).digest for files in variants}
    assert len(digests) == 3


def test_probes_have_empty_labels_and_relative_paths(get_face, write_directory, monkeypatch):
    root = write_directory({"10.png": get_face(0), "9.png": get_face(1)})
    monkeypatch.setenv("HOME", str(root))
    probes = load_faces("~")
    assert probes.people.tolist() == ["", ""]
    assert probes.meta.path.tolist() == ["9.png", "10.png"]

    single_probe = load_faces("~/9.png")
    np.testing.assert_array_equal(single_probe.images, probes.images[:1])
    assert repr(single_probe) == "<Faces '9.png': 1 image, 112×92>"


def test_source_with_under_two_subjects_raises_with_example_layout(get_face, write_directory):
    sources = [
        {},
        {"a/notes.txt": b"hi"},
        {"a/1.png": get_face(0), "a/2.png": get_face(1)},
        {"a/1.png": get_face(0), "b/1.png": b""},
    ]
    for files in sources:
        with pytest.raises(ValueError, match="photos/ada/1.jpg"):
            load_faces(write_directory(files), skip_damaged=True)


def test_second_face_of_similar_size_excludes_image_from_gallery_only(
    get_face, make_portrait, write_directory, caplog
):
    def make_two_face_photo(second_zoom):
        photo = make_portrait(get_face(1), (130, 180), 1.8)
        return make_portrait(get_face(3), (380, 180), second_zoom, backdrop=photo)

    def load_aligned_face(subject):
        return load_faces(write_directory({"1.png": make_portrait(get_face(subject))})).images[0]

    files = {
        "a/1.png": make_portrait(get_face(4)),
        "b/bystander.png": make_two_face_photo(1),
        "b/friend.png": make_two_face_photo(1.7),
    }
    root = write_directory(files)
    gallery = load_faces(root)
    assert get_note_rows(gallery) == [
        ["b/bystander.png", "more than one face; took the largest", True],
        ["b/friend.png", "two faces of similar size: either could be this subject", False],
    ]
    assert "b/friend.png" in caplog.text
    assert "Excluded 1 of 3" in gallery.summary

    larger_face_correlation = correlate_faces(gallery.images[1], load_aligned_face(1))
    smaller_face_correlation = correlate_faces(gallery.images[1], load_aligned_face(3))
    assert larger_face_correlation > smaller_face_correlation + 0.2
    assert load_faces(root, queries=True).meta.path.tolist() == list(files)


def test_documented_example_enrols_subjects_and_identifies_probes(
    get_face, make_portrait, write_directory, monkeypatch
):
    images = {
        f"photos/p{subject}/{shot}.png": get_face(subject, shot)
        for subject, shot in np.ndindex(8, 4)
    }
    images |= {f"grace/{shot}.png": get_face(9, shot) for shot in range(4)}
    images |= {f"new/{subject}.png": get_face(subject, 6) for subject in (4, 9, 30)}
    files = {path: make_portrait(image) for path, image in images.items()}
    monkeypatch.chdir(write_directory(files))
    page = (_paths.DOCS / "api.md").read_text(encoding="utf-8")
    example_code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    namespace = {}
    exec(example_code, namespace)
    actual = namespace["model"].predict(namespace["new"].images).tolist()
    assert actual == ["p4", "Grace", "unknown"]

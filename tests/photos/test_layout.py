from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelib.data import load_faces
from tests.photos.helpers import get_note_rows


@pytest.fixture(scope="module")
def write_layout(get_face, write_directory):
    """Write a different face to each path, with the suffix .png added."""

    def write_faces(paths):
        return write_directory({f"{path}.png": get_face(index) for index, path in enumerate(paths)})

    return write_faces


def test_subject_names_are_nfc_normalised_and_naturally_sorted(get_face, write_directory):
    names = ["=SUM(A1)", "ann 2", "Ann 10", "Jose\u0301", "Jos\u00e9", "李雷"]
    files = {f"{name}/é {index}.png": get_face(index) for index, name in enumerate(names)}
    root = write_directory(files)
    faces = load_faces(root)
    expected = ["=SUM(A1)", "ann 2", "Ann 10", "Jos\u00e9", "Jos\u00e9", "李雷"]
    assert faces.people.tolist() == expected
    for path in faces.meta.path:
        assert (root / path).is_file()


def test_nested_images_are_labelled_and_top_level_images_are_excluded(write_layout):
    faces = load_faces(write_layout(["007/1", "007/2020/1", "(b)/1", "top"]))
    assert faces.people.tolist() == ["007", "007", "(b)"]
    assert get_note_rows(faces) == [["top.png", "not in a subject's subdirectory", False]]


@pytest.mark.parametrize(
    "layout",
    [
        "train/ada/1 train/alan/1 test/ada/1 test/alan/1",
        "train/ada/1 train/alan/1 unknown/1",
        "Train/1 Test/1",
        "train_images/1 test_images/1",
        "FacesTrain/1 TestImages/1",
        "Faces/Faces/1 Originals/Originals/ada/1 Originals/Originals/alan/1",
        "women/ada/1 women/grace/1 men/alan/1 men/john/1",
        "2019/007/1 2019/008/1 2020/007/1 2020/008/1",
        "photos/ada/1 photos/alan/1",
    ],
)
def test_groups_of_subjects_raise_unless_loaded_as_probes(layout, write_layout):
    paths = layout.split()
    root = write_layout(paths)
    with pytest.raises(ValueError, match="looks like a group of subjects"):
        load_faces(root)
    assert len(load_faces(root, queries=True)) == len(paths)


@pytest.mark.parametrize(
    "layout",
    [
        "ada/2019/1 ada/2020/1 alan/2019/1 alan/2020/1",
        "ada/2019-07-04/1 ada/may_2020/1 alan/2019/may/1 alan/2019/june/1",
        "ada/home/1 alan/work/1",
        "test1/1 test2/1",
        "Testa/1 Trainor/1",
        "ada/1 ada/2 ada/home/1 ada/work/1 alan/1",
        "ada/home/1 ada/work/1 alan/1 grace/1",
    ],
)
def test_subject_directories_are_not_mistaken_for_groups(layout, write_layout):
    paths = layout.split()
    actual = load_faces(write_layout(paths)).people.tolist()
    expected = [path.split("/")[0] for path in paths]
    assert actual == expected


@given(prefixes=st.lists(st.sampled_from(["", "new/", "a/", "a/b/", "test/x/"]), min_size=1))
def test_probes_get_one_row_each_in_any_layout(prefixes, get_face, write_directory):
    files = {f"{prefix}{index}.png": get_face(index % 3) for index, prefix in enumerate(prefixes)}
    faces = load_faces(write_directory(files), queries=True)
    assert sorted(faces.meta.path) == sorted(files)
    assert set(faces.people) == {""}


@pytest.mark.parametrize("file_name", ["labels.xlsx", "Labels.csv.txt", "labels.csv.csv"])
def test_misnamed_label_table_raises(file_name, get_face, write_directory):
    table = b"path,person\n2019/1.png,ada\n2020/1.png,alan\n"
    root = write_directory({"2019/1.png": get_face(0), "2020/1.png": get_face(1), file_name: table})
    with pytest.raises(ValueError, match=f"{file_name} is not read: save it as CSV"):
        load_faces(root)


def test_unsupported_formats_are_not_reported_as_damaged(minimal_gallery, write_directory):
    buffer = BytesIO()
    np.save(buffer, np.zeros((2, 8, 8)))
    unsupported = {"a/2.jxl": b"\xff\x0a", "c/1.npy": buffer.getvalue(), "c/2.pdf": b"%PDF-1.4"}
    root = write_directory(minimal_gallery | unsupported)
    expected = [[path, "not an image in a supported format", False] for path in unsupported]
    assert get_note_rows(load_faces(root)) == expected
    with pytest.raises(ValueError, match="1.npy: not an image"):
        load_faces(root / "c/1.npy")


def test_yale_b_ambient_and_corrupt_frames_are_excluded(minimal_gallery, get_face, write_directory):
    excluded_files = {
        "a/yaleB01_P00_Ambient.pgm": get_face(2),
        "b/yaleB11_P00A+050E-40.pgm.bad": get_face(3),
    }
    faces = load_faces(write_directory(minimal_gallery | excluded_files))
    assert faces.meta.path.tolist() == list(minimal_gallery)
    assert faces.notes.path.tolist() == list(excluded_files)

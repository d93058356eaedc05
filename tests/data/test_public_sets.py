import hashlib

import numpy as np
import pytest

from facelib.data import load_faces, public_sets
from tests.photos.helpers import correlate_faces, skip_unless_available, to_pixels

# A change to alignment or cropping changes these digests, and the committed results with them.
LONDON_CROPS_DIGEST = "24526ca34f32a7422e0fef458a208866106366635c6a061f16061a1df114eb96"
YALEA_CROPS_DIGEST = "ef756b5d4e5dca6ddb88102a8d661f788f8133b0e1c0ace7e66731348e648893"


def compute_pixel_digest(faces):
    return hashlib.sha256(to_pixels(faces)).hexdigest()


def test_orl_has_published_pixels_in_numeric_order(orl):
    assert orl.images.shape == (400, 112, 92)
    assert orl.images.dtype == np.float32
    assert compute_pixel_digest(orl) == orl.digest
    assert orl.people[::10].tolist() == [f"s{number}" for number in range(1, 41)]
    assert orl.meta.path[8:11].tolist() == ["s1/9.pgm", "s1/10.pgm", "s2/1.pgm"]
    assert set(orl.people[orl.meta.gender == "female"]) == {"s8", "s10", "s32", "s35"}
    assert orl.notes.columns.tolist() == ["path", "note", "kept"]
    assert orl.notes.empty


def test_orl_without_line_ending_repair_raises(monkeypatch):
    monkeypatch.setattr(public_sets, "_repair_line_endings", lambda content, errata: content)
    with pytest.raises(ValueError, match="do not match their digest"):
        load_faces("orl")


def test_orl_with_size_is_resized(orl):
    actual = load_faces("orl", size=(56, 46)).images
    expected = orl.images.reshape(400, 56, 2, 46, 2).mean(axis=(2, 4))
    assert np.abs(actual - expected).mean() < 0.01


def test_orl_with_crop_true_is_aligned(orl, get_face, make_portrait, write_directory):
    aligned = load_faces("orl", crop=True)
    assert aligned.cropped
    assert aligned.images.shape[1:] == (112, 92)
    assert len(aligned) >= 0.95 * len(orl)
    assert sorted([*aligned.meta.path, *aligned.notes.path]) == sorted(orl.meta.path)
    assert aligned.people.tolist() == [path.split("/")[0] for path in aligned.meta.path]

    [actual] = aligned[aligned.meta.path == "s5/1.pgm"].images
    root = write_directory({"1.png": get_face(4), "2.png": make_portrait(get_face(4))})
    expected, aligned_portrait = load_faces(root, gallery=aligned).images
    np.testing.assert_array_equal(actual, expected)
    assert not np.array_equal(actual, orl.images[40])
    assert correlate_faces(actual, aligned_portrait) > 0.9


@skip_unless_available("yaleb")
def test_yaleb_has_standard_illumination_subsets():
    faces = load_faces("yaleb")
    assert faces.images.shape == (2414, 192, 168)
    assert len(set(faces.people)) == 38
    assert np.bincount(faces.meta.subset).tolist() == [0, 263, 456, 455, 526, 714]
    row = faces.meta.set_index("path").loc["CroppedYale/yaleB01/yaleB01_P00A+005E-10.pgm"]
    assert row.to_dict() == {"azimuth": 5, "elevation": -10, "subset": 1}


@skip_unless_available("london")
def test_london_is_aligned_to_reference_digest_without_output(capsys, caplog):
    faces = load_faces("london")
    assert faces.cropped
    assert faces.images.shape == (102, 112, 92)
    assert faces.meta.gender.value_counts().to_dict() == {"male": 53, "female": 49}
    assert (faces.meta.ethnicity == "black").sum() == 13
    assert compute_pixel_digest(faces) == LONDON_CROPS_DIGEST
    assert capsys.readouterr() == ("", "")
    assert not caplog.text


@skip_unless_available("yalea")
def test_yalea_is_deduplicated_and_aligned_to_reference_digest():
    faces = load_faces("yalea")
    assert faces.images.shape == (156, 112, 92)
    assert len(set(faces.people)) == 15
    condition_counts = faces.meta.condition.value_counts()
    assert condition_counts["normal"] == 6
    assert condition_counts.drop("normal").tolist() == [15] * 10
    assert "centerlight" in condition_counts
    assert compute_pixel_digest(faces) == YALEA_CROPS_DIGEST

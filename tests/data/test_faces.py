import numpy as np


def test_indexing_selects_same_rows_of_images_labels_and_meta(orl):
    keys = [orl.people == "s2", orl.meta.index // 10 == 1, slice(10, 20), range(10, 20)]
    for key in keys:
        subset = orl[key]
        np.testing.assert_array_equal(subset.images, orl.images[10:20])
        assert set(subset.people) == {"s2"}
        assert subset.meta.path[0] == "s2/1.pgm"


def test_integer_index_selects_one_image(orl):
    assert repr(orl[-1]) == "<Faces 'orl': 1 image of 1 subject, 112×92>"


def test_empty_index_selects_no_images(orl):
    assert len(orl[[]]) == 0


def test_boolean_series_selects_matching_images(orl):
    assert len(orl[orl.meta.gender == "female"]) == 40

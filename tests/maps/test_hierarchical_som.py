import numpy as np
import pytest
from scipy.spatial.distance import cdist

from facelib import GaborJets, HierarchicalSOM, LocalSamples


@pytest.fixture(scope="module")
def jets(orl_subset):
    return GaborJets().transform(orl_subset.images[:8])


def find_bmu(som, vector):
    return cdist([vector], som.weights_).argmin()


def test_fit_transform_matches_transform(jets):
    hierarchy = HierarchicalSOM(random_state=0)
    actual = hierarchy.fit_transform(jets)
    np.testing.assert_array_equal(actual, hierarchy.transform(jets))


def test_1d_som_quantises_coordinates_of_both_bmus_and_of_point(jets):
    hierarchy = HierarchicalSOM(random_state=0)
    codes = hierarchy.fit_transform(jets)
    assert [som.weights_.shape for som in hierarchy.maps_] == [(100, 8), (100, 8)]
    for point in range(0, 500, 37):
        first_bmu = find_bmu(hierarchy.maps_[0], jets[3, point, 2])
        second_bmu = find_bmu(hierarchy.maps_[1], jets[3, point, 4])
        coordinates = np.array(
            [*divmod(first_bmu, 10), *divmod(second_bmu, 10), *divmod(point, 20)]
        )
        expected = find_bmu(hierarchy.chain_, coordinates / [9, 9, 9, 9, 24, 19])
        assert codes[3, point] == expected


def test_histogram_code_is_square_root_of_bmu_frequencies(jets):
    hierarchy = HierarchicalSOM(random_state=0)
    bmu_indices = hierarchy.fit_transform(jets)
    expected = np.bincount(bmu_indices[3], minlength=256)
    histograms = hierarchy.set_params(code="histogram").transform(jets)
    np.testing.assert_allclose(500 * histograms[3] ** 2, expected)


def test_work_counts_searches_and_updates_of_all_three_soms(jets):
    n_images = 3
    hierarchy = HierarchicalSOM(random_state=0).fit(jets[:n_images])
    image_operations = 500 * (2 * 100 * 8 + 256 * 6)
    update_operations = sum(8 * som.n_updates_ for som in hierarchy.maps_)
    update_operations += 6 * hierarchy.chain_.n_updates_
    assert hierarchy.image_work_ == image_operations
    # Each point is searched once in training, and once more to encode its image.
    assert hierarchy.training_work_ == 2 * n_images * image_operations + update_operations


def test_local_samples_are_split_into_inner_and_whole_windows(orl_subset):
    samples = LocalSamples().transform(orl_subset.images[:4])
    hierarchy = HierarchicalSOM(random_state=0).fit(samples)
    assert [som.n_features_in_ for som in hierarchy.maps_] == [9, 25]


def test_fit_raises_on_images(orl_subset):
    with pytest.raises(ValueError, match="GaborJets or LocalSamples"):
        HierarchicalSOM().fit(orl_subset.images)


def test_refit_discards_stale_1d_som(jets):
    hierarchy = HierarchicalSOM(random_state=0).fit(jets[:2])
    hierarchy.set_params(code="local counts").fit(jets[:2])
    assert hierarchy.chain_ is None
    with pytest.raises(ValueError, match="Call fit again"):
        hierarchy.set_params(code="indices").transform(jets[:2])

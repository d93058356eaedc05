import numpy as np
import pytest
from scipy.spatial.distance import cdist

from facelib.maps.bmu_histograms import compute_local_histograms
from facelib.maps.topology import get_node_coordinates


@pytest.mark.parametrize(("cell_row", "cell_column"), [(0, 0), (5, 2), (11, 3)])
def test_local_histograms_match_reference_loop(cell_row, cell_column):
    bmu_indices = np.random.default_rng(0).integers(0, 6, (2, 500))
    coordinates = get_node_coordinates((2, 3), "square")
    node_kernel = np.exp(-4 * cdist(coordinates, coordinates, "sqeuclidean"))
    node_kernel /= node_kernel.sum(axis=1, keepdims=True)

    counts = np.zeros(6)
    total_weight = 0
    for point, bmu_index in enumerate(bmu_indices[1]):
        row_offset = 12 * (point // 20 + 0.5) / 25 - (cell_row + 0.5)
        column_offset = 4 * (point % 20 + 0.5) / 20 - (cell_column + 0.5)
        weight = np.exp(-4 * (row_offset**2 + column_offset**2))
        counts += weight * node_kernel[bmu_index]
        total_weight += weight

    histograms = compute_local_histograms(bmu_indices, coordinates).reshape(2, 6, 12, 4)
    actual = histograms[1, :, cell_row, cell_column] ** 2
    np.testing.assert_allclose(actual, counts / total_weight, atol=1e-5)

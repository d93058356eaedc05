import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelib.maps.topology import compute_grid_distances
from tests.maps.reference import ALL_GRIDS, make_neighbour_predicate


@pytest.mark.parametrize(
    ("grid", "expected"),
    [("square", [8, 24]), ("circle", [8, 20]), ("hexagon", [6, 18]), ("cross", [4, 8])],
)
def test_neighbour_count_of_centre_node_at_radius_1_and_2(grid, expected):
    distances = np.delete(compute_grid_distances((9, 9), grid)[40], 40)
    actual = [np.count_nonzero(distances <= radius) for radius in (1, 2)]
    assert actual == expected


@given(n_rows=st.integers(1, 7), n_columns=st.integers(1, 7), grid=st.sampled_from(ALL_GRIDS))
def test_grid_distances_match_geometric_definitions(n_rows, n_columns, grid):
    is_neighbour = make_neighbour_predicate((n_rows, n_columns), grid)
    distances = compute_grid_distances((n_rows, n_columns), grid)
    for first_index, second_index in np.ndindex(distances.shape):
        actual = distances[first_index, second_index] <= 2
        assert actual == is_neighbour(first_index, second_index, radius=2)

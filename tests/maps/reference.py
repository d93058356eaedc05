"""Neighbourhoods computed from their geometric definitions, for comparison with the tables."""

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from facelib.maps.topology import GRIDS, get_node_coordinates

ALL_GRIDS = [*GRIDS, "inner circle"]


def make_neighbour_predicate(shape, grid):
    """Return a function of two node indices and a radius: whether the nodes are neighbours."""
    coordinates = get_node_coordinates(shape, grid)
    path_lengths = shortest_path(cdist(coordinates, coordinates) < 1.01, unweighted=True)

    def is_neighbour(first_index, second_index, radius):
        x, y = abs(coordinates[first_index] - coordinates[second_index])
        return {
            "square": max(x, y) <= radius,
            "circle": round(np.hypot(x, y)) <= radius,
            "inner circle": x * x + y * y <= radius**2,
            "hexagon": path_lengths[first_index, second_index] <= radius,
            "cross": min(x, y) == 0 and x + y <= radius,
        }[grid]

    return is_neighbour

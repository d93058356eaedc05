"""Map lattices, and the grid distance that defines each neighbourhood shape."""

from typing import NamedTuple

import numpy as np

from facelib._validation import check_choice, check_integer_pair

GRIDS = ("square", "circle", "hexagon", "cross")
# "circle" rounds the Euclidean distance, and so includes the nodes on its circumference.
# "inner circle" rounds it up, and at radius 1 equals the cross.
INNER_CIRCLE = "inner circle"
INFINITE_DISTANCE = np.iinfo(np.int32).max
N_PARITY_CASES = 3  # On a hexagonal lattice, two rows differ in parity by -1, 0 or 1.


class DistanceTable(NamedTuple):
    """Integer distances between nodes, in memory that is linear in the number of nodes.

    The distance between nodes a and b is `distances[keys[a] - keys[b]]`. That index may be
    negative.
    """

    distances: np.ndarray
    keys: np.ndarray


def get_node_coordinates(shape: tuple[int, int], grid: str) -> np.ndarray:
    """Locate the nodes of a lattice in the plane.

    Parameters
    ----------
    shape : tuple of int
        The lattice's (n_rows, n_columns).
    grid : str
        The neighbourhood shape. "hexagon" shifts odd rows by half a unit.

    Returns
    -------
    coordinates : ndarray of shape (n_nodes, 2)
        The (x, y) of each node, in row-major order. Adjacent nodes are one unit apart.
    """
    rows, columns = np.indices(shape).reshape(2, -1)
    if grid == "hexagon":
        return np.column_stack([columns + rows % 2 / 2, rows * np.sqrt(3) / 2])
    return np.column_stack([columns, rows]).astype(float)


def compute_grid_distances(shape: tuple[int, int], grid: str) -> np.ndarray:
    """Compute the grid distance between every pair of nodes.

    Parameters
    ----------
    shape : tuple of int
        The lattice's (n_rows, n_columns).
    grid : {"square", "circle", "inner circle", "hexagon", "cross"}
        The neighbourhood shape.

    Returns
    -------
    distances : int ndarray of shape (n_nodes, n_nodes)
        The smallest integer radius at which one node is in the other's neighbourhood.
    """
    table = make_distance_table(shape, grid)
    return table.distances[table.keys[:, None] - table.keys]


def make_distance_table(
    shape: tuple[int, int], grid: str, squared_euclidean: bool = False
) -> DistanceTable:
    """Tabulate the distance for each offset between two nodes.

    Parameters
    ----------
    shape : tuple of int
        The lattice's (n_rows, n_columns).
    grid : {"square", "circle", "inner circle", "hexagon", "cross"}
        The neighbourhood shape.
    squared_euclidean : bool, default=False
        Tabulate the squared Euclidean distance, which is an integer on both lattices, instead of
        the grid distance.

    Returns
    -------
    table : DistanceTable
        The distances and the nodes' keys.
    """
    check_integer_pair("shape", shape)
    check_choice("grid", grid, [*GRIDS, INNER_CIRCLE])
    n_rows, n_columns = shape
    rows, columns = np.indices(shape).reshape(2, -1)
    offsets = np.mgrid[1 - n_rows : n_rows, 1 - n_columns : n_columns]
    row_offsets, column_offsets = offsets.reshape(2, -1)

    stride = 2 * n_columns - 1
    keys = N_PARITY_CASES * (rows * stride + columns)
    indices = N_PARITY_CASES * (row_offsets * stride + column_offsets)
    if grid == "hexagon":
        parity_offsets = np.array([[0], [1], [-1]])
        keys = keys + rows % 2
        indices = indices + parity_offsets
        column_offsets = column_offsets - (row_offsets - parity_offsets) // 2  # Axial coordinates.

    distances = np.zeros(N_PARITY_CASES * len(row_offsets), np.int32)
    if squared_euclidean:
        distances[indices] = _compute_squared_length(row_offsets, column_offsets, grid)
    else:
        distances[indices] = _compute_grid_distance(row_offsets, column_offsets, grid)
    return DistanceTable(distances, keys)


def _compute_squared_length(
    row_offsets: np.ndarray, column_offsets: np.ndarray, grid: str
) -> np.ndarray:
    sum_of_squares = row_offsets**2 + column_offsets**2
    if grid == "hexagon":  # The axial axes meet at 60°.
        return sum_of_squares + row_offsets * column_offsets
    return sum_of_squares


def _compute_grid_distance(
    row_offsets: np.ndarray, column_offsets: np.ndarray, grid: str
) -> np.ndarray:
    chebyshev_distance = np.maximum(abs(row_offsets), abs(column_offsets))
    match grid:
        case "square":
            return chebyshev_distance
        case "circle":
            return np.rint(np.sqrt(_compute_squared_length(row_offsets, column_offsets, grid)))
        case "inner circle":
            return np.ceil(np.sqrt(_compute_squared_length(row_offsets, column_offsets, grid)))
        case "hexagon":
            return np.maximum(chebyshev_distance, abs(row_offsets + column_offsets))
        case _:
            is_on_cross = (row_offsets == 0) | (column_offsets == 0)
            return np.where(is_on_cross, chebyshev_distance, INFINITE_DISTANCE)

"""Drawing images and diagrams."""

from collections.abc import Iterable
from itertools import pairwise, zip_longest
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from skimage.util import montage

from facelib.maps.topology import get_node_coordinates
from facelib.plots.style import COLOURS, escape_text

IMAGE_WIDTH_PER_GAP_PIXEL = 60
BOX_LINE_LENGTH = 15  # In characters.
MAX_STROKE_RADIUS = 0.5  # In lattice units.


def show_images(
    axes: Any, images: Iterable[Any], titles: Iterable[Any] = (), label: str = "", **options: Any
) -> None:
    """Draw one image on each axes, and hide any axes that remain.

    Parameters
    ----------
    axes : Axes or array-like of Axes
        Where to draw.
    images : iterable of array-like
        The images. Any beyond the number of axes are ignored.
    titles : iterable, default=()
        A title for each. They are often subjects' names, and so are never parsed as mathtext.
    label : str, default=""
        The y label of the first axes.
    **options
        Passed to `Axes.imshow`. The default colour map is grey.
    """
    axes = np.ravel(axes)
    images = list(images)[: len(axes)]
    titles = [escape_text(title) for title in titles][: len(axes)]
    for ax, image, title in zip_longest(axes, images, titles):
        ax.set(xticks=[], yticks=[], frame_on=False, title=title)
        if image is not None:
            ax.imshow(image, **{"cmap": "gray"} | options)
    axes[0].set_ylabel(label)


def tile_images(images: np.ndarray, n_columns: int) -> np.ndarray:
    """Arrange images in a grid.

    Parameters
    ----------
    images : ndarray of shape (n_images, height, width)
        The images, in row-major order.
    n_columns : int
        The number of columns.

    Returns
    -------
    mosaic : ndarray
        One image, with NaN in the gaps, which is drawn as the background.
    """
    n_rows = ceil(len(images) / n_columns)
    gap = max(1, images.shape[2] // IMAGE_WIDTH_PER_GAP_PIXEL)
    return montage(images, fill=np.nan, grid_shape=(n_rows, n_columns), padding_width=gap)


def draw_flowchart(ax: Axes, text: str) -> None:
    """Draw a row of boxes that are joined by arrows.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    text : str
        The stages, such as "image → features → label".
    """
    stages = [fill(" ".join(stage.split()), BOX_LINE_LENGTH) for stage in text.split("→")]
    box_style = {"boxstyle": "round,pad=0.5", "facecolor": "#E3F0F8", "edgecolor": COLOURS[0]}
    arrow_style = {"arrowstyle": "-|>", "color": "0.2", "shrinkA": 5, "shrinkB": 5}
    boxes = [
        ax.text(index, 0, stage, ha="center", va="center", size=8.5, bbox=box_style)
        for index, stage in enumerate(stages)
    ]
    for source, target in pairwise(boxes):
        ax.annotate(
            "", (0, 0.5), (1, 0.5), xycoords=target, textcoords=source, arrowprops=arrow_style
        )
    ax.set(xlim=(-0.5, len(stages) - 0.5), ylim=(-1, 1))
    ax.set_axis_off()


def draw_jet_codebook(
    ax: Axes, jets: np.ndarray, shape: tuple[int, int], grid: str = "square"
) -> None:
    """Draw each node of a SOM of Gabor jets as a star, with one stroke for each orientation.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    jets : ndarray of shape (n_nodes, n_orientations)
        The codebook. A stroke's length is proportional to the square root of the magnitude.
    shape : tuple of int
        The lattice's (n_rows, n_columns).
    grid : str, default="square"
        As in `SOM`.
    """
    n_orientations = jets.shape[1]
    angles = np.pi * np.arange(n_orientations) / n_orientations
    directions = np.column_stack([np.sin(angles), np.cos(angles)])
    offsets = MAX_STROKE_RADIUS * np.sqrt(jets / jets.max())[..., None] * directions
    centres = get_node_coordinates(shape, grid)[:, None]
    segments = np.stack([centres - offsets, centres + offsets], axis=2).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(segments), color=COLOURS[0], linewidth=0.7))
    ax.autoscale()
    ax.set_aspect("equal")
    ax.set_axis_off()

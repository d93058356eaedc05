"""Refinement of a face box's position, size and rotation with scikit-image's LBP cascade.

The HOG detector's boxes move in steps of a tenth of the face. The cascade's detections are no
finer, but their mean over many perturbed views is, and it also gives the in-plane rotation.
"""

import math
from functools import cache
from typing import Any

import numpy as np
import skimage
from PIL import Image

from facelib.photos.cropping import FaceBox, resample_region, sample_grid

WINDOW_SIZE = 24  # The side of the cascade's window, in pixels.
VIEW_SIZE = 32
ZOOM_RANGE = 0.6  # ±30%
SLOPE_RANGE = 1.0  # ±27°
# Multiples of irrational numbers cover the ranges of slope, x shift and y shift evenly.
LOW_DISCREPANCY_STEPS = (0.618034, 0.414214, 0.732051)
# A frontal face gives about 5 detections in each view and a yawed one few, so the prior matters.
VIEWS_PER_PRIOR_BOX = 5
# One scale, and every raw detection.
CASCADE_OPTIONS = {
    "min_size": (WINDOW_SIZE, WINDOW_SIZE),
    "max_size": (WINDOW_SIZE + 1, WINDOW_SIZE + 1),
    "scale_factor": 2,
    "step_ratio": 1,
    "min_neighbor_number": 1,
    "intersection_score_threshold": 2,
}


@cache
def _get_cascade() -> Any:
    return skimage.feature.Cascade(skimage.data.lbp_frontal_face_cascade_filename())


def refine_box(
    image: Image.Image, box: FaceBox, view_counts: tuple[int, ...] = (11, 15)
) -> FaceBox:
    """Refine a coarse detection.

    Parameters
    ----------
    image : Image
        A greyscale image.
    box : FaceBox
        The initial estimate. Each iteration is biased towards its own starting box.
    view_counts : tuple of int, default=(11, 15)
        The number of views in each iteration.

    Returns
    -------
    box : FaceBox
        The refined estimate.
    """
    reduction = max(1, int(box.side_length / (2 * WINDOW_SIZE)))  # Finer detail would be unused.
    pixels = np.asarray(image.reduce(reduction))
    box = FaceBox(box.centre / reduction, box.width_vector / reduction)
    for n_views in view_counts:
        box = _average_detections(pixels, box, n_views)
    return FaceBox(box.centre * reduction, box.width_vector * reduction)


def _average_detections(pixels: np.ndarray, box: FaceBox, n_views: int) -> FaceBox:
    """Return the mean detection in zoomed, rotated, shifted and mirrored views around `box`."""
    pixel_vector = box.width_vector / WINDOW_SIZE
    region_size = (2 * VIEW_SIZE, 2 * VIEW_SIZE)
    region = Image.fromarray(resample_region(pixels, box.centre, pixel_vector, region_size))
    region_centre = complex(VIEW_SIZE, VIEW_SIZE)
    window_margin = (VIEW_SIZE - WINDOW_SIZE) / 2

    boxes = [box] * (n_views // VIEWS_PER_PRIOR_BOX)
    max_index = n_views // 2
    for index in range(-max_index, max_index + 1):
        slope, x_shift, y_shift = [math.remainder(index * k, 1) for k in LOW_DISCREPANCY_STEPS]
        shift = complex(x_shift, y_shift)
        step = (1 + ZOOM_RANGE * index / n_views) * complex(1, SLOPE_RANGE * slope)
        view = sample_grid(region, region_centre + shift, step, (VIEW_SIZE, VIEW_SIZE))
        x_sign = 1 if index % 2 else -1
        for detection in _get_cascade().detect_multi_scale(view[:, ::x_sign], **CASCADE_OPTIONS):
            x = detection["c"] - window_margin
            y = detection["r"] - window_margin
            centre = box.centre + pixel_vector * (shift + step * complex(x_sign * x, y))
            boxes.append(FaceBox(centre, step * box.width_vector))
    return FaceBox(*np.mean(boxes, axis=0).tolist())

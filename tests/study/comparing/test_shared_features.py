import numpy as np

from facelib import Faces, NearestImage
from facelib.study import evaluate


def test_features_are_extracted_only_for_images_in_splits(orl_subset):
    extracted_indices = set()

    def record_indices(images):
        extracted_indices.update(np.rint(100 * images[:, 0, 0]).tolist())
        return images

    index_images = np.arange(60).reshape(-1, 1, 1) / 100  # One pixel, which encodes the index.
    faces = Faces(index_images, orl_subset.people)
    trials = evaluate({"pixels": NearestImage(record_indices)}, faces, [([0, 10], [1, 11])])
    assert extracted_indices == {0, 1, 10, 11}
    assert trials.correct.all()

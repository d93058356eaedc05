import numpy as np

from facelib import recognizer
from facelib.study import relight


def test_gate_disables_magnitude_score_under_extreme_illumination(orl_subset):
    gallery = orl_subset[::10]
    model = recognizer("gabor-fusion").fit(gallery.images, gallery.people)
    relit_probes = relight(gallery.images, azimuth=95, elevation=0)
    assert model.model_.compute_gate_weights(model.describe(orl_subset.images)).min() > 0.9
    assert model.model_.compute_gate_weights(model.describe(relit_probes)).max() == 0
    np.testing.assert_array_equal(model.predict(relit_probes), gallery.people)

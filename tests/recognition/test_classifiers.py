import numpy as np
import pytest

from facelib import OpenSet, recognizer


@pytest.mark.parametrize(
    "model",
    [OpenSet(recognizer("eigenfaces")), recognizer("gabor-som", threshold=0.9, random_state=0)],
)
def test_score_accepts_unknown_among_integer_labels(orl_subset, model):
    labels = np.arange(60) // 10
    model.fit(orl_subset.images[::2], labels[::2])
    y_pred = model.predict(orl_subset.images).tolist()
    assert "unknown" in y_pred

    expected = np.mean([predicted == true for predicted, true in zip(y_pred, labels, strict=True)])
    actual = model.score(orl_subset.images, labels)
    assert actual == expected
    assert actual >= 0.5

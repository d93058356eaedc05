from facelib import SOM
from facelib.recognition.som_classifier import SOMClassifier, ThresholdSOMClassifier

X = [[1, 0], [0, 1]]
Y = [7, 8]
PROBES = [[1, 0.4], [1, 0.6], [0, 3]]  # Cosine similarities of 0.93, 0.86 and 1 to the BMU.


def test_som_classifier_predicts_label_of_nearest_node():
    model = SOMClassifier(SOM((1, 4), radius=0, random_state=0)).fit(X, Y)
    assert model.predict(PROBES).tolist() == [7, 7, 8]


def test_threshold_som_classifier_rejects_probe_below_threshold():
    model = ThresholdSOMClassifier(SOM((1, 4), radius=0, random_state=0), threshold=0.9).fit(X, Y)
    assert model.predict(PROBES).tolist() == [7, "unknown", 8]

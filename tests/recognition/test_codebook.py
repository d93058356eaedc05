import pytest
from sklearn.cluster import Birch, BisectingKMeans, FeatureAgglomeration, KMeans, MiniBatchKMeans
from sklearn.decomposition import PCA

from facelib import FSOFM, SOM, recognizer

MAPS = [
    SOM((3, 4), neighbourhood="gaussian"),
    FSOFM(12),
    KMeans(12),
    MiniBatchKMeans(12),
    BisectingKMeans(12),
    Birch(n_clusters=None),
]


@pytest.mark.parametrize("name", ["fuzzy-face", "gabor-som"])
@pytest.mark.parametrize("som", MAPS, ids=lambda som: type(som).__name__)
def test_som_parameter_accepts_maps_and_clusterers(orl_subset, name, som):
    model = recognizer(name, som=som, random_state=0)
    model.fit(orl_subset.images[::2], orl_subset.people[::2])
    assert model.score(orl_subset.images[1::2], orl_subset.people[1::2]) > 0.7  # Chance is 1/6.
    assert not hasattr(som, "n_features_in_")


@pytest.mark.parametrize("name", ["fuzzy-face", "gabor-som"])
@pytest.mark.parametrize("som", [PCA(2), KMeans, "kmeans"], ids=str)
def test_som_parameter_raises_on_non_clusterer(orl_subset, name, som):
    with pytest.raises(ValueError, match="som must be"):
        recognizer(name, som=som).fit(orl_subset.images[::10], orl_subset.people[::10])


def test_som_parameter_raises_on_clusterer_of_features(orl_subset):
    model = recognizer("fuzzy-face", som=FeatureAgglomeration())
    with pytest.raises(ValueError, match="som must be"):
        model.fit(orl_subset.images[::10], orl_subset.people[::10])


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("gabor-som", {"code": "histogram", "nodes_per_person": 7}),
        ("sampling-som", {"nodes_per_person": 1}),
        ("fuzzy-face", {"nodes_per_image": 0.1}),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_extra_prototypes_make_every_subject_identifiable(orl, name, params, seed):
    gallery = orl[:91]
    model = recognizer(name, random_state=seed, **params).fit(gallery.images, gallery.people)
    y_pred = model.predict(gallery.images)
    identified_subjects = set(y_pred[y_pred == gallery.people])
    assert identified_subjects == set(gallery.people)

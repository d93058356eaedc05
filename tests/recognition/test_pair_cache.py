from itertools import product

import numpy as np
import pytest

from facelib import Faces, recognizer
from facelib.features import gabor_phase
from facelib.study import evaluate, random_splits


@pytest.fixture
def pair_counts(monkeypatch):
    """The number of gallery images in each call of `match_patches`."""
    counts = []
    match_patches = gabor_phase.match_patches

    def count_and_match(probe_code, gallery_patches, search):
        counts.append(gallery_patches.shape[2])
        return match_patches(probe_code, gallery_patches, search)

    monkeypatch.setattr(gabor_phase, "match_patches", count_and_match)
    return counts


@pytest.mark.parametrize(("n_splits", "n_train"), [(4, 5), (2, 1)])
def test_cached_scores_match_uncached_scores(orl_subset, n_splits, n_train, monkeypatch):
    monkeypatch.setattr("facelib.study.comparing.evaluation.PROBE_BATCH_SIZE", 7)
    images_with_duplicate = orl_subset.images[[0, *range(29)]]
    faces = Faces(images_with_duplicate, orl_subset.people[:30])
    models = {
        "default": recognizer("gabor-fusion"),
        "narrow search": recognizer("gabor-fusion", search=1),
        "unmirrored": recognizer("gabor-fusion", mirror=False),
    }
    splits = random_splits(faces.people, n_splits, n_train)
    trials = evaluate(models, faces, splits)
    for (name, split_index), rows in trials.groupby(["method", "split"]):
        train, test, _ = splits[split_index]
        model = models[name].fit(faces.images[train], faces.people[train])
        expected = model.scores(faces.images[test])
        np.testing.assert_allclose(rows.filter(like="score of "), expected, atol=1e-9)


def test_cache_matches_each_pair_once_and_ends_with_evaluate(orl_subset, pair_counts, monkeypatch):
    def map_serially(function, items):  # Concurrent jobs may match a pair twice.
        return [function(item) for item in items]

    monkeypatch.setattr("facelib.study.comparing.evaluation.sweep", map_serially)
    faces = orl_subset[:20]
    model = recognizer("gabor-fusion")
    splits = random_splits(faces.people, 10)
    evaluate({"fusion": model}, faces, splits)
    distinct_pairs = {pair for split in splits for pair in product(split.train, split.test)}
    assert sum(pair_counts) == len(distinct_pairs)

    pair_counts.clear()
    model.fit(faces.images[::2], faces.people[::2])
    model.predict(faces.images[[1, 1]])
    assert pair_counts == [10, 10]

import pandas as pd
import pytest

from facelib import Faces, NearestImage
from facelib.study import accuracy, difference, evaluate, random_splits, rank_curve, roc

MODELS = {"pixels": NearestImage()}


@pytest.mark.parametrize(
    "name", ["split", "correct", "method", "protocol", "queries", "score of s1", "n_enrolled"]
)
def test_measure_named_like_column_raises(orl_subset, name):
    with pytest.raises(ValueError, match=f"A measure cannot be named '{name}'"):
        evaluate(
            MODELS,
            orl_subset,
            {"two folds": 2},
            queries={"clean": orl_subset.images},
            measure=lambda *_: {name: 0},
        )


@pytest.mark.parametrize(
    "options",
    [
        {"factors": ["split"]},
        {"factors": ["score of s1"]},
        {"factors": ["protocol"]},
        {"factors": ["model"], "split_factor": "method"},
        {"factors": ["model"], "query_factor": "method"},
        {"split_factor": "set", "query_factor": "set"},
    ],
    ids=str,
)
def test_factor_named_like_column_raises(orl_subset, options):
    with pytest.raises(ValueError, match="A factor cannot be named"):
        evaluate(MODELS, orl_subset, {"folds": 2}, queries={"a": orl_subset.images}, **options)


@pytest.mark.parametrize("name", ["lead", "within", "correct there"])
def test_factor_name_does_not_affect_metrics(orl_subset, name):
    models = {1: NearestImage(), 2: NearestImage(lambda images: images[:, :2])}
    trials = evaluate(models, orl_subset, 2, factors=[name])
    assert difference(trials, name, less=1).equals(difference(trials, less=1))
    assert rank_curve(trials, name).equals(rank_curve(trials))


def test_metadata_named_like_score_column_is_dropped(orl_subset):
    metadata = pd.DataFrame({"score of quality": range(len(orl_subset))})
    splits = random_splits(orl_subset.people, 1)
    actual = evaluate(MODELS, Faces(orl_subset.images, orl_subset.people, metadata), splits)
    assert roc(actual).equals(roc(evaluate(MODELS, orl_subset, splits)))


def test_metric_raises_on_empty_table_or_unknown_column(orl_subset):
    trials = evaluate(MODELS, orl_subset, 2)
    with pytest.raises(ValueError, match="no rows"):
        accuracy(trials[~trials.known])
    with pytest.raises(ValueError, match="no column 'metod'"):
        accuracy(trials, "metod")

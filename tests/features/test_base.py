import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from facelib import (
    FSOFM,
    SOM,
    Eigenfaces,
    GaborJets,
    HierarchicalSOM,
    LocalBinaryPatterns,
    LocalSamples,
    WaveletChannels,
)


@pytest.mark.parametrize(
    "steps",
    [
        [WaveletChannels()],
        [LocalBinaryPatterns()],
        [Eigenfaces(3)],
        [WaveletChannels(), SOM((2, 2), random_state=0)],
        [WaveletChannels(), FSOFM(2, random_state=0)],
        [GaborJets(), HierarchicalSOM(random_state=0)],
        [GaborJets(), HierarchicalSOM(code="local counts", random_state=0)],
        [LocalSamples(), HierarchicalSOM(code="histogram", random_state=0)],
    ],
    ids=repr,
)
def test_set_output_pandas_returns_named_columns(orl_subset, steps):
    images = orl_subset.images[::10]
    pipeline = make_pipeline(*steps)
    expected = clone(pipeline).fit_transform(images)

    actual = clone(pipeline).set_output(transform="pandas").fit_transform(images)
    assert isinstance(actual, pd.DataFrame)
    assert actual.columns[0] == f"{type(steps[-1]).__name__.lower()}0"
    np.testing.assert_array_equal(actual, expected)


def test_set_output_pandas_needs_no_fit_for_stateless_transformer(orl_subset):
    actual = WaveletChannels().set_output(transform="pandas").transform(orl_subset.images[:2])
    assert isinstance(actual, pd.DataFrame)


@pytest.mark.parametrize(
    "transformer_class", [Eigenfaces, WaveletChannels, GaborJets, LocalSamples]
)
def test_tags_declare_3d_input(transformer_class):
    assert get_tags(transformer_class()).input_tags.three_d_array


@pytest.mark.parametrize(
    "transformer_class", [Eigenfaces, WaveletChannels, GaborJets, LocalSamples]
)
def test_transform_raises_on_different_pixel_scale(orl_subset, transformer_class):
    transformer = transformer_class().fit(orl_subset.images[:3])
    with pytest.raises(ValueError, match="floats from 0 to 1"):
        transformer.transform(255 * orl_subset.images[:1])


@pytest.mark.parametrize(
    ("steps", "param_grid"),
    [
        ([WaveletChannels()], {"waveletchannels__level": [2, 3]}),
        ([Eigenfaces()], {"eigenfaces__n_components": [1, 10]}),
        ([GaborJets(), HierarchicalSOM()], {"hierarchicalsom__code": ["histogram"]}),
        ([LocalSamples(), HierarchicalSOM()], {"hierarchicalsom__random_state": [0]}),
    ],
)
def test_grid_search_accepts_pipeline_of_transformers(orl_subset, steps, param_grid):
    pipeline = make_pipeline(*steps, KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, param_grid, cv=2, error_score="raise")
    search.fit(orl_subset.images, orl_subset.people)
    assert search.best_score_ > 0.6

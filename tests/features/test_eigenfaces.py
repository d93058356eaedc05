import numpy as np
import pytest
from sklearn.decomposition import PCA

from facelib import Eigenfaces


def test_eigenfaces_match_scikit_learn_pca(orl_subset):
    images = orl_subset.images.astype(float)
    pixels = images.reshape(len(images), -1)
    expected = PCA(12, svd_solver="full").fit(pixels[:40])
    actual = Eigenfaces(12).fit(images[:40])
    np.testing.assert_allclose(actual.transform(images), expected.transform(pixels), atol=1e-8)
    np.testing.assert_allclose(actual.explained_variance_ratio_, expected.explained_variance_ratio_)


def test_randomised_solver_matches_exact_solver(orl):
    images = orl.images[:, ::4, ::4].astype(float)
    expected = Eigenfaces(20).fit(images)
    actual = Eigenfaces(20).fit(np.tile(images, (3, 1, 1)))  # Above the exact solver's limit.
    np.testing.assert_allclose(actual.components_[:10], expected.components_[:10], atol=1e-3)
    np.testing.assert_allclose(
        actual.explained_variance_ratio_, expected.explained_variance_ratio_, rtol=1e-2
    )


def test_duplicate_image_adds_no_component(orl_subset):
    eigenfaces = Eigenfaces(50).fit(orl_subset.images[[0, 1, 2, 3, 4, 4]])
    assert len(eigenfaces.components_) == 4


def test_inverse_transform_with_all_components_reconstructs_training_images(orl_subset):
    images = orl_subset.images[[0, 1, 2, 3, 4, 4]]
    eigenfaces = Eigenfaces(50).fit(images)
    actual = eigenfaces.inverse_transform(eigenfaces.transform(images))
    np.testing.assert_allclose(actual, images, atol=1e-4)


def test_fit_raises_on_identical_images(orl_subset):
    with pytest.raises(ValueError, match="two images that differ"):
        Eigenfaces().fit(orl_subset.images[[0, 0, 0]])

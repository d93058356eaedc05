import pytest

from facelib import recognizer
from facelib.study import evaluate, random_splits


@pytest.fixture(scope="package")
def factorial_trials(orl):
    """Eigenfaces with 3 or 20 components, on 12 subjects with 1 or 4 gallery images each."""
    faces = orl[:120]
    models = {n: recognizer("eigenfaces", n_components=n) for n in (3, 20)}
    protocols = {n: random_splits(faces.people, 3, n) for n in (1, 4)}
    return evaluate(models, faces, protocols, factors=["components"], split_factor="images")


@pytest.fixture(scope="package")
def low_accuracy_trials(factorial_trials):
    """The condition with the most errors. Its method label is 3."""
    return factorial_trials.query("components == 3 and images == 1")

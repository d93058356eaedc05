import numpy as np
import pytest
from PIL import Image

from facelib.study import Study


@pytest.fixture
def displayed_outputs(monkeypatch):
    """Collects the MIME bundle of each call of `display`."""
    outputs = []

    def record_output(bundle, **options):
        outputs.append(bundle)

    monkeypatch.setattr("facelib.study.showing.formatting.display", record_output)
    monkeypatch.setattr("facelib.study.showing.study.display", record_output)
    return outputs


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def make_recording_study(output_directory):
    """A function that creates a `Study` that writes to `output_directory`."""

    def make_study(notebook, data="orl", tracked=False):
        context = {"write": str(output_directory), "tracked": tracked}
        return Study(notebook, str(data), parameters={"context": context})

    return make_study


@pytest.fixture
def photo_directory(tmp_path, orl_subset):
    """Subjects s1 and s2 with two photos each."""
    directory = tmp_path / "photos"
    for index in (0, 1, 10, 11):
        subject_directory = directory / orl_subset.people[index]
        subject_directory.mkdir(parents=True, exist_ok=True)
        pixels = (255 * orl_subset.images[index]).round().astype(np.uint8)
        Image.fromarray(pixels).save(subject_directory / f"{index}.png")
    return directory

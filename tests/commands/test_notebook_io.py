import platform

import pytest

from tests.commands.helpers import read_backups, read_last_outputs

# The widget has a random id, and the delay splits stdout into two messages.
NONDETERMINISTIC_CELL = """
import time

import ipywidgets

display(ipywidgets.IntSlider())
print("one", flush=True)
time.sleep(0.3)
print("two")
"""
SPECIAL_CHARACTERS = 'it\'s "$5" {x}\\'


@pytest.mark.parametrize(
    ("argument", "expected_value"), [("(3, 4)", (3, 4)), (SPECIAL_CHARACTERS, SPECIAL_CHARACTERS)]
)
def test_injected_parameter_keeps_type_and_value(repository, argument, expected_value):
    repository.add_notebook("01_a", "print(repr(m))", claims=())
    expected_files = repository.read_tracked_files()

    assert repository.reproduce("-p", "m", argument).status == 0
    actual_outputs = read_last_outputs(repository.untracked_directory / "notebooks/01_a.ipynb")
    assert actual_outputs == [f"{expected_value!r}\n"]
    assert repository.read_tracked_files() == expected_files


@pytest.mark.usefixtures("real_kernels")
def test_rerun_is_byte_identical_and_has_no_run_metadata(repository):
    notebook_path = repository.add_notebook("01_a", NONDETERMINISTIC_CELL)
    repository.reproduce()
    expected_files = repository.read_tracked_files()

    assert repository.reproduce().status == 0
    assert repository.read_tracked_files() == expected_files
    assert not (repository.untracked_directory / "verdicts.csv").exists()
    assert read_backups(repository.untracked_directory) == []
    assert read_last_outputs(notebook_path) == ["one\ntwo\n"]
    python_version = platform.python_version()
    for marker in ("papermill", "injected", "model_id", "iopub", "scratch", python_version):
        assert marker not in notebook_path.read_text()

import pandas as pd
import papermill
import pytest

from facelib import _paths
from facelib.study.judging.verdict_file import read_verdicts


def run_wavelet_notebook(output_directory, **parameters):
    parameters["context"] = {"write": str(output_directory)}
    notebook_path = _paths.NOTEBOOKS / "01_wavelet_channels.ipynb"
    papermill.execute_notebook(notebook_path, None, parameters, progress_bar=False)


def test_recorder_rejects_directory_that_facelib_did_not_write(
    make_recording_study, output_directory
):
    output_directory.mkdir()
    (output_directory / "verdicts.csv").write_text("user content")
    with pytest.raises(ValueError, match="did not write, such as verdicts.csv"):
        make_recording_study("01_test")
    assert [path.read_text() for path in output_directory.iterdir()] == ["user content"]


def test_recorder_backs_up_only_modified_table_on_rerun(make_recording_study, output_directory):
    def record_tables():
        study = make_recording_study("01_test")
        for name in ("edited", "unmodified"):
            study.table(pd.DataFrame({"n": [1]}), name, show=False)

    record_tables()
    (output_directory / "tables/01_edited.csv").write_text("user content")
    record_tables()
    assert [path.read_text() for path in output_directory.glob("set-aside/*")] == ["user content"]


def test_plain_papermill_reproduces_committed_tables(output_directory):
    run_wavelet_notebook(output_directory)
    committed_paths = list(_paths.RESULTS.glob("orl/tables/01_*"))
    assert committed_paths != []
    for committed_path in committed_paths:
        actual = (output_directory / "tables" / committed_path.name).read_bytes()
        assert actual == committed_path.read_bytes()
    assert not read_verdicts(output_directory / "verdicts.csv")[0].changed


def test_plain_papermill_marks_verdict_with_changed_parameters(output_directory):
    run_wavelet_notebook(output_directory, level=4, n_splits=2)
    assert read_verdicts(output_directory / "verdicts.csv")[0].changed

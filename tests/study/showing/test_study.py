import matplotlib
import pandas as pd
import pytest
from PIL import Image

from facelib import _paths
from facelib.data import sources
from facelib.plots import create_figure, show_images
from facelib.plots.style import DISPLAY_WIDTH
from facelib.study import Study, exact
from facelib.study.showing.study import UnsupportedDataError

# A spreadsheet formula, HTML, and invalid mathtext.
SPECIAL_NAMES = ["=SUM(A1)", "<b>x</b>", "$5_a_$"]

pytestmark = pytest.mark.usefixtures("displayed_outputs")


def make_empty_figure():
    figure, _ = create_figure()
    return figure


def test_table_escapes_subject_names_in_csv_and_html(
    make_recording_study, output_directory, displayed_outputs
):
    table = pd.DataFrame({"gap": [-1.0, 2, 3]}, index=pd.Index(SPECIAL_NAMES, name="subject"))
    make_recording_study("09_test").table(table, "names")

    actual_lines = (output_directory / "tables/09_names.csv").read_text().splitlines()
    assert actual_lines == ["subject,gap", "'=SUM(A1),-1.0000", "<b>x</b>,2.0000", "$5_a_$,3.0000"]
    html = displayed_outputs[0]["text/html"]
    assert "&lt;b&gt;x" in html
    assert "mathjax_ignore" in html


def test_figure_with_special_titles_is_recorded_at_double_resolution(
    make_recording_study, output_directory
):
    study = make_recording_study("09_test")
    figure, axes = create_figure(1, len(SPECIAL_NAMES))
    show_images(axes, study.faces.images, SPECIAL_NAMES)
    study.figure(figure, "names", "Three faces.")
    with Image.open(output_directory / "figures/09_names.png") as image:
        assert image.width == 2 * DISPLAY_WIDTH


def test_figure_without_context_keeps_matplotlib_settings():
    with matplotlib.rc_context({"lines.linewidth": 7}):
        expected = repr(matplotlib.rcParams)
        Study("01_test", "orl").figure(make_empty_figure(), "empty", "Empty axes.")
        assert repr(matplotlib.rcParams) == expected


def test_figure_of_faces_is_private_unless_all_sources_are_orl(
    make_recording_study, output_directory, photo_directory
):
    def get_figure_subdirectory(source, additional_source):
        study = make_recording_study("09_test", source)
        study.load(str(additional_source))
        study.figure(make_empty_figure(), "faces", "Faces.", shows_people=True)
        (figure_path,) = output_directory.glob("*/09_faces.png")
        return figure_path.parent.name

    assert get_figure_subdirectory("orl", "orl") == "figures"
    assert get_figure_subdirectory(photo_directory, "orl") == "private"
    assert get_figure_subdirectory("orl", photo_directory) == "private"


@pytest.mark.parametrize("has_context", [False, True])
def test_tracked_notebook_on_yaleb_rejects_figure_of_individuals(
    has_context, make_recording_study, monkeypatch
):
    monkeypatch.setitem(sources._LOADERS, "yaleb", sources._LOADERS["orl"])
    monkeypatch.chdir(_paths.NOTEBOOKS)
    if has_context:
        study = make_recording_study("03_test", "yaleb", tracked=True)
    else:
        study = Study("03_test", "yaleb")
    study.figure(make_empty_figure(), "mean", "The mean face.")
    with pytest.raises(ValueError, match="average faces"):
        study.figure(make_empty_figure(), "individual", "A face.", shows_people=True)


def test_tracked_notebook_rejects_user_photos(photo_directory, output_directory, monkeypatch):
    monkeypatch.chdir(_paths.NOTEBOOKS)
    source = str(photo_directory)
    with pytest.raises(ValueError, match="make lab"):
        Study("09_test", source)
    with pytest.raises(ValueError, match="make lab"):
        Study("09_test", "orl").load(source)
    with pytest.raises(ValueError, match="make lab"):
        Study("09_test", source, parameters={"context": {"write": str(output_directory)}})


@pytest.mark.parametrize(
    ("source", "expected_message"), [("yaleb", "FACELIB_DATA"), ("missing", "nor found at")]
)
def test_load_error_renders_without_traceback(source, expected_message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("facelib.data.archives.find_archive", lambda name: None)
    with pytest.raises(ValueError, match=expected_message) as exception_info:
        Study("09_test", source)
    assert exception_info.value._render_traceback_() == [str(exception_info.value)]


def test_require_raises_and_records_skip_only_if_condition_is_false(
    make_recording_study, output_directory
):
    record_path = output_directory / "run.json"
    study = make_recording_study("04_test")
    study.require(True, "it needs labels")
    assert "skipped" not in record_path.read_text()
    with pytest.raises(UnsupportedDataError, match="it needs labels"):
        study.require(False, "it needs labels")
    assert "it needs labels" in record_path.read_text()


def test_two_subjects_are_testable_but_cannot_be_partitioned(
    photo_directory, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    study = Study("09_test", str(photo_directory))
    assert len(study.require_testable()) == 4
    with pytest.raises(ValueError, match="each half needs two subjects"):
        study.partition_subjects()


def test_judge_marks_verdict_on_other_dataset_as_stand_in(
    make_recording_study, output_directory, displayed_outputs
):
    study = make_recording_study("03_test")
    study.judge("F8", printed=exact(95), repaired=exact(20))
    doubtful_estimates = pd.DataFrame([exact(5)], index=["rotation"]).assign(doubt="too weak")
    study.judge("G9", doubtful_estimates)

    verdict_table = pd.read_csv(output_directory / "verdicts.csv")
    assert verdict_table.verdict.tolist() == ["reproduced", "not reproduced", "inconclusive"]
    assert verdict_table.stand_in.tolist() == [True, True, False]
    assert "stand-in" in displayed_outputs[0]["text/markdown"]
    assert "on `yaleb`" in displayed_outputs[1]["text/markdown"]


@pytest.mark.parametrize(("level", "expects_label"), [(3, False), (4, True)])
def test_judge_labels_verdict_with_changed_parameters(level, expects_label, displayed_outputs):
    namespace = {"level": 3, "unrelated_parameter": 9}
    study = Study("01_wavelet_channels", "orl", parameters=namespace, judged_at={"level": 3})
    namespace["level"] = level  # A later cell may reassign it.
    study.judge("F1", exact(99.2))

    (verdict,) = [verdict for verdict in study.verdicts() if verdict.claim == "F1"]
    for text in (displayed_outputs[0]["text/markdown"], verdict.format_outcome()):
        has_label = "with changed parameters" in text
        assert has_label == expects_label


def test_judge_decides_by_best_front_end_and_displays_both(displayed_outputs):
    study = Study("05_test", "orl")
    study.judge("G2", front_ends={"jets": exact(70), "samples": exact(91)})
    verdicts = [verdict for verdict in study.verdicts() if verdict.claim == "G2"]
    actual = {verdict.variant: verdict.front_end for verdict in verdicts}
    assert actual == {"printed": "samples", "other front end": "jets"}
    assert "70.0" in displayed_outputs[0]["text/markdown"]
    assert "91.0" in displayed_outputs[0]["text/markdown"]


def test_excluded_photo_count_is_displayed_on_load_and_with_verdict(
    make_recording_study, photo_directory, displayed_outputs
):
    Image.new("L", (92, 112)).save(photo_directory / "s1/blank.png")
    make_recording_study("02_test", photo_directory).judge("F6", exact(90))
    assert "1 of 5 photos" in displayed_outputs[0]["text/plain"]
    assert "excluded: 1" in displayed_outputs[1]["text/plain"]


def test_export_prefixes_dataset_and_backs_up_earlier_export(
    tmp_path, monkeypatch, photo_directory, capsys
):
    monkeypatch.chdir(tmp_path)
    Study("10_test", "orl").export("10_table.tex", "first")
    Study("10_test", "orl").export("10_table.tex", "second")
    Study("10_test", str(photo_directory)).export("10_table.tex", "third")

    assert {path.read_text() for path in tmp_path.rglob("*.tex")} == {"first", "second", "third"}
    export_path = tmp_path / "exports/orl_10_table.tex"
    assert export_path.read_text() == "second"
    assert f"Saved {export_path}" in capsys.readouterr().out

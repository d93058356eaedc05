"""Where a run writes, and which existing files it keeps, backs up or rejects."""

import shutil
from pathlib import Path

import pytest

from facelib import _paths
from facelib.study.showing.run_context import RunContext
from tests.commands.helpers import (
    BLOCKING_CELL,
    FACE_FIGURE_CELL,
    FORMAT_1_VERDICTS,
    OUTPUT_DIRECTORY,
    TIMEOUT_SECONDS,
    read_backups,
    read_claim_ids,
    read_estimates,
    read_last_outputs,
    read_result_files,
    replace_text,
    wait_for_blocked_kernel,
    write_files,
)


@pytest.mark.parametrize("options", [["--data", "orl"], ["-p", "m", "2.0"], ["-p", "crop", "None"]])
def test_non_default_run_writes_no_tracked_file(repository, options):
    repository.add_notebook("01_a")
    expected_files = repository.read_tracked_files()
    assert repository.reproduce(*options).status == 0
    assert repository.read_tracked_files() == expected_files
    assert read_estimates(repository.untracked_directory) == [("F1", "orl", 2.0)]


def test_installed_package_writes_below_working_directory(repository, tmp_path, monkeypatch):
    monkeypatch.setattr(_paths, "REPOSITORY_ROOT", None)
    repository.add_notebook("01_a", "print(m)")
    expected_files = repository.read_tracked_files()
    assert repository.reproduce().status == 0
    assert read_last_outputs(tmp_path / "facelib-results/notebooks/01_a.ipynb") == ["2.0\n"]
    assert repository.read_tracked_files() == expected_files


def test_only_option_replaces_results_of_selected_notebook_alone(repository):
    repository.add_notebook("01_a", claims=("F1", "F2"), tables=["old"])
    repository.add_notebook("02_b", claims=("G1",))
    repository.reproduce()
    repository.add_notebook("01_a", claims=("F2",), tables=["new"])
    repository.add_notebook("02_b", "1 / 0")

    assert repository.reproduce("--only", "1").status == 0
    assert read_claim_ids(repository.results_directory) == ["F2", "G1"]
    table_paths = repository.results_directory.glob("orl/tables/*")
    assert sorted(path.name for path in table_paths) == ["01_new.csv", "02_a.csv"]


@pytest.mark.parametrize("is_default_run", [True, False])
def test_rerun_backs_up_only_modified_results(repository, is_default_run):
    if is_default_run:
        options = []
        results_directory = repository.results_directory
        backup_root = repository.untracked_directory
    else:
        options = ["--out", OUTPUT_DIRECTORY]
        results_directory = OUTPUT_DIRECTORY
        backup_root = OUTPUT_DIRECTORY
    repository.add_notebook("01_a", tables=["replaced", "obsolete", "unmodified"])
    repository.reproduce(*options)
    table_directory = results_directory / "orl/tables"
    write_files(table_directory, {"01_obsolete.csv": "edit 1", "01_replaced.csv": "edit 2"})
    verdicts_path = results_directory / "verdicts.csv"
    replace_text(verdicts_path, "not reproduced", "reproduced")
    edited_verdicts = verdicts_path.read_text()
    repository.add_notebook("01_a", tables=["replaced"])

    result = repository.reproduce(*options)
    assert result.stdout.count("may hold your work") == 3
    assert read_backups(backup_root) == ["edit 1", "edit 2", edited_verdicts]
    assert [path.read_text() for path in table_directory.iterdir()] == ["data\norl\n"]


def test_notebook_copy_follows_original_and_is_backed_up_if_edited(repository):
    copy_path = OUTPUT_DIRECTORY / "notebooks/01_a.ipynb"
    for revision in ("first", "second"):
        repository.add_notebook("01_a", repr(revision))
        repository.reproduce("--out", OUTPUT_DIRECTORY)
    assert "second" in copy_path.read_text()
    assert read_backups(OUTPUT_DIRECTORY) == []

    replace_text(copy_path, "m = 2.0", "m = 3.0")
    edited_copy = copy_path.read_text()
    repository.reproduce("--out", OUTPUT_DIRECTORY)
    assert read_estimates(OUTPUT_DIRECTORY) == [("F1", "orl", 2.0)]
    assert read_backups(OUTPUT_DIRECTORY) == [edited_copy]


def test_private_figure_is_replaced_across_run_types_without_backup(repository):
    cell_that_depends_on_m = FACE_FIGURE_CELL.replace(".images", ".images[int(m) :]")
    repository.add_notebook("01_a", cell_that_depends_on_m, datasets=["yaleb"])
    assert repository.reproduce().status == 0
    assert repository.reproduce("-p", "m", "3.0").status == 0
    assert repository.reproduce().status == 0
    assert read_backups(repository.untracked_directory) == []


@pytest.mark.parametrize("file_name", ["notes", "orl/tables/01_a.csv", "orl/runs/01_a.json"])
def test_out_rejects_directory_that_facelib_did_not_write(repository, file_name):
    repository.add_notebook("01_a")
    write_files(OUTPUT_DIRECTORY, {file_name: "{}"})
    result = repository.reproduce("--out", OUTPUT_DIRECTORY)
    assert result.status == 1
    assert "facelib" in result.stderr.removeprefix("facelib")
    assert read_result_files(OUTPUT_DIRECTORY) == {OUTPUT_DIRECTORY / file_name: b"{}"}


def test_out_rejects_unrelated_verdict_file(repository):
    repository.add_notebook("01_a")
    write_files(OUTPUT_DIRECTORY, {"verdicts.csv": "case,verdict\n1,guilty\n"})
    expected_files = read_result_files(OUTPUT_DIRECTORY)
    result = repository.reproduce("--out", OUTPUT_DIRECTORY)
    assert result.status == 1
    assert "verdicts.csv" in result.stderr
    assert read_result_files(OUTPUT_DIRECTORY) == expected_files


def test_out_rejects_directory_with_other_gitignore(repository):
    repository.add_notebook("01_a")
    write_files(OUTPUT_DIRECTORY, {".gitignore": "*.log\n"})
    assert ".gitignore" in repository.reproduce("--out", OUTPUT_DIRECTORY).stderr


def test_out_rejects_subdirectory_of_photos(repository, photo_directory):
    repository.add_notebook("01_a")
    result = repository.reproduce("--data", photo_directory, "--out", photo_directory / "results")
    assert "inside the photos" in result.stderr


@pytest.mark.parametrize(
    ("file_name", "expected_status"),
    [
        ("notes", 0),
        ("notebooks/01_a.ipynb", 0),
        ("orl/tables/01_a.csv", 0),
        ("orl/runs/01_a.json", 1),
    ],
)
def test_user_file_in_results_is_kept_or_backed_up(repository, file_name, expected_status):
    write_files(OUTPUT_DIRECTORY, {file_name: "{}", "verdicts.csv": FORMAT_1_VERDICTS})
    repository.add_notebook("01_a")
    assert repository.reproduce("--out", OUTPUT_DIRECTORY).status == expected_status
    current_text = (OUTPUT_DIRECTORY / file_name).read_text()
    assert "{}" in [current_text, *read_backups(OUTPUT_DIRECTORY)]


def test_lock_makes_second_run_wait_for_first(repository, start_reproduce):
    repository.add_notebook("01_a", BLOCKING_CELL)
    repository.add_notebook("02_b", claims=("G1",))
    first_process = start_reproduce("--only", "01")
    wait_for_blocked_kernel()
    second_process = start_reproduce("--only", "02")
    assert "Waiting for another run" in second_process.stdout.readline()

    Path("resume").touch()
    assert first_process.wait(TIMEOUT_SECONDS) == 0
    assert second_process.wait(TIMEOUT_SECONDS) == 0
    assert read_claim_ids(OUTPUT_DIRECTORY) == ["F1", "G1"]


def test_scratch_cache_of_killed_run_is_discarded(repository, photo_directory):
    scratch_directory = repository.untracked_directory / ".facelib-scratch"
    RunContext(cache=str(scratch_directory)).load_faces(str(photo_directory))
    shutil.rmtree(photo_directory / "s3")
    repository.add_notebook("01_a", "assert len(study.faces) == 4")
    assert repository.reproduce("--data", photo_directory).status == 0
    assert not scratch_directory.exists()

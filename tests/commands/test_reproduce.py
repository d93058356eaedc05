"""What a run publishes when a notebook succeeds, is skipped or fails."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from tests.commands.helpers import (
    FACE_FIGURE_CELL,
    README_TEMPLATE,
    REPOSITORY_NAME,
    read_backups,
    read_estimates,
    read_last_outputs,
    replace_first_cell,
)

USER_NOTE = "my own note"
# The title is concatenated so that the replacement does not match this cell's own source.
SELF_EDITING_CELL = f"""
path = Path({REPOSITORY_NAME!r}, "notebooks/01_a.ipynb")
path.write_text(path.read_text().replace("# 01" + "_a", "edited title"))
"""


@pytest.mark.usefixtures("real_kernels")
def test_default_run_publishes_each_available_set_and_then_overview(repository):
    overview_cell = 'print(study.stored("yaleb", "03_a").data[0])'
    overview_path = repository.add_notebook("00_overview", overview_cell, claims=())
    repository.add_notebook(
        "03_light", FACE_FIGURE_CELL, datasets=["london", "yaleb", "orl"], claims=("F10", "F9")
    )

    result = repository.reproduce()
    assert result.stderr == ""
    assert result.status == 0
    download_hints = [line for line in result.stdout.splitlines() if "make data" in line]
    assert len(download_hints) == 1
    assert "london" in download_hints[0]

    assert read_estimates(repository.results_directory) == [
        ("F9", "orl", 2.0),
        ("F9", "yaleb", 2.0),
        ("F10", "orl", 2.0),
        ("F10", "yaleb", 2.0),
    ]
    assert read_last_outputs(overview_path) == ["yaleb\n"]
    assert (repository.root / "README.md").read_text() == README_TEMPLATE.format("data\norl\n")

    assert (repository.untracked_directory / "notebooks/yaleb/03_light.ipynb").exists()
    assert (repository.untracked_directory / "yaleb/figures/03_face.png").exists()
    tracked_figures = [path for path in repository.read_tracked_files() if path.suffix == ".png"]
    assert tracked_figures == [repository.results_directory / "orl/figures/03_face.png"]

    record = json.loads((repository.results_directory / "yaleb/runs/03_light.json").read_text())
    assert record["seed"] == 0
    assert record["parameters"]["data"] == "yaleb"
    assert "numpy" in record["versions"]


def test_stand_in_run_keeps_notebook_committed_on_other_set(repository):
    notebook_path = repository.add_notebook(
        "03_light", "print(study.dataset)", datasets=["yaleb", "orl"], data="yaleb"
    )
    repository.available_sets = {"orl"}
    expected_content = notebook_path.read_bytes()

    assert repository.reproduce().status == 0
    assert notebook_path.read_bytes() == expected_content
    copy_path = repository.untracked_directory / "notebooks/orl/03_light.ipynb"
    assert read_last_outputs(copy_path) == ["orl\n"]


def test_photo_run_is_untracked_and_skips_unsupported_notebook(repository, photo_directory):
    repository.add_notebook("01_a", 'study.require(False, "Needs labels.")')
    repository.add_notebook("02_b", "print(data)", claims=("G1",))
    expected_files = repository.read_tracked_files()

    result = repository.reproduce("-p", "data", photo_directory.relative_to(Path.cwd()))
    assert result.status == 0
    assert "skipped: Needs labels." in result.stdout
    assert repository.read_tracked_files() == expected_files
    [(claim_id, dataset, _)] = read_estimates(repository.untracked_directory)
    assert claim_id == "G1"
    assert dataset.startswith("notebooks-")
    copy_path = repository.untracked_directory / "notebooks" / dataset / "02_b.ipynb"
    assert read_last_outputs(copy_path) == [f"{photo_directory}\n"]


def test_photos_are_loaded_once_and_cache_is_removed(repository, photo_directory):
    subject_directory = str(photo_directory / "s1")
    repository.add_notebook("01_a", f"import shutil\nshutil.rmtree({subject_directory!r})")
    repository.add_notebook("02_b", "assert len(study.faces) == 6")
    assert repository.reproduce("--data", photo_directory).status == 0
    assert list(repository.root.rglob("*.pkl")) == []


def test_load_options_apply_to_runner_and_notebooks(repository, photo_directory):
    (photo_directory / "s1/empty.jpg").touch()
    repository.add_notebook("01_a")
    assert "skip_damaged" in repository.reproduce("--data", photo_directory).stderr
    assert repository.reproduce("--data", photo_directory, "-p", "skip_damaged", "True").status == 0


@pytest.mark.parametrize(
    ("dataset", "expected_message"), [("orl", "shows only ORL"), ("yaleb", "photos of your own")]
)
def test_default_run_rejects_cell_that_loads_user_photos(
    repository, photo_directory, dataset, expected_message
):
    repository.add_notebook("01_a", f"study.load({str(photo_directory)!r})", datasets=[dataset])
    expected_files = repository.read_tracked_files()
    assert expected_message in repository.reproduce().stderr
    assert repository.read_tracked_files() == expected_files


def test_exception_named_like_skip_is_failure(repository):
    cell_source = "class UnsupportedDataError(Exception): ...\nraise UnsupportedDataError"
    repository.add_notebook("01_a", cell_source)
    assert repository.reproduce().status == 1


@pytest.mark.parametrize(("is_edited", "expected_backup_count"), [(False, 0), (True, 1)])
def test_skip_removes_figures_and_verdicts_of_earlier_run(
    repository, photo_directory, is_edited, expected_backup_count
):
    requirement_cell = 'study.require(len(study.faces) > 4, "Too few photos.")'
    repository.add_notebook("01_a", requirement_cell, FACE_FIGURE_CELL)
    repository.reproduce("--data", photo_directory)
    output_directory = repository.untracked_directory
    assert list(output_directory.rglob("*.png")) != []
    assert read_estimates(output_directory) != []
    (copy_path,) = output_directory.glob("notebooks/*/01_a.ipynb")
    if is_edited:
        replace_first_cell(copy_path, USER_NOTE)
    shutil.rmtree(photo_directory / "s3")

    assert "skipped: Too few photos." in repository.reproduce("--data", photo_directory).stdout
    remaining_suffixes = [path.suffix for path in output_directory.glob("*/*/*") if path.is_file()]
    assert remaining_suffixes == [".json"]
    assert read_estimates(output_directory) == []
    backups = read_backups(output_directory)
    assert len(backups) == expected_backup_count
    for backup in backups:
        assert USER_NOTE in backup
        assert "output_type" not in backup


@pytest.mark.parametrize(("is_edited", "expected_backup_count"), [(False, 0), (True, 1)])
def test_successful_rerun_removes_failed_copy_and_its_outputs(
    repository, photo_directory, is_edited, expected_backup_count
):
    repository.add_notebook("01_a", "print('private', 'output')", "1 / 0")
    repository.reproduce("--data", photo_directory)
    (failed_copy_path,) = repository.untracked_directory.glob("notebooks/failed/*")
    if is_edited:
        replace_first_cell(failed_copy_path, USER_NOTE)
    repository.add_notebook("01_a")

    assert repository.reproduce("--data", photo_directory).status == 0
    assert not failed_copy_path.exists()
    backups = read_backups(repository.untracked_directory)
    assert len(backups) == expected_backup_count
    for backup in backups:
        assert USER_NOTE in backup
        assert "private output" not in backup


def test_notebook_edited_during_run_is_backed_up(repository):
    notebook_path = repository.add_notebook("01_a", SELF_EDITING_CELL)
    result = repository.reproduce()
    assert result.status == 0
    assert f"{notebook_path} may hold your work" in result.stdout
    (backup,) = read_backups(repository.untracked_directory)
    assert json.loads(backup)["cells"][0]["source"] == ["edited title"]


def test_full_disk_during_publication_changes_no_file(repository, monkeypatch):
    repository.add_notebook("01_a")
    repository.reproduce()
    repository.add_notebook("01_a", claims=("F2",), tables=["b"])
    expected_files = repository.read_tracked_files()
    write_bytes = Path.write_bytes

    def fail_partway_through_notebook(path, content):
        if "ipynb" not in path.name:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_partway_through_notebook)
    result = repository.reproduce()
    assert result.status == 1
    assert "No space left" in result.stderr
    assert repository.read_tracked_files() == expected_files

"""Output that is derived from a user's photos never becomes visible to git."""

import shutil
import subprocess
from pathlib import Path

import pytest

from facelib.commands.report import build_report
from facelib.study import Study
from tests.commands.helpers import (
    FACE_FIGURE_CELL,
    OUTPUT_DIRECTORY,
    read_files,
    replace_first_cell,
)

PROJECT_GITIGNORE = Path(__file__).parents[2] / ".gitignore"
SITE_DIRECTORY = Path("site")


def track_directory(directory):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "--force", directory], check=True)


def list_unignored_files(repository_root):
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    return subprocess.check_output(command, cwd=repository_root, text=True).splitlines()


def test_gitignore_hides_photos_and_derived_output(repository, photo_directory):
    shutil.copy(PROJECT_GITIGNORE, repository.root)
    repository.add_notebook("01_a", FACE_FIGURE_CELL)
    subprocess.run(["git", "init", "-q"], cwd=repository.root, check=True)
    expected = [".gitignore", "README.md", "notebooks/01_a.ipynb"]
    assert list_unignored_files(repository.root) == expected

    for name in ("photos", "my faces", "notebooks/photos", "docs/photos", "results/photos"):
        shutil.copytree(photo_directory, repository.root / name)
    output_directory = repository.root / "docs/out"
    assert repository.reproduce("--data", photo_directory, "--out", output_directory).status == 0
    (notebook_directory,) = output_directory.glob("notebooks/*")
    build_report(notebook_directory, repository.results_directory / "orl/pages")
    assert list_unignored_files(repository.root) == expected


def test_private_report_does_not_replace_tracked_site(repository, photo_directory):
    repository.add_notebook("01_a", "print(study.faces.people)")
    build_report(repository.notebook_directory, SITE_DIRECTORY)
    track_directory(SITE_DIRECTORY)
    expected_files = read_files(SITE_DIRECTORY)
    repository.reproduce("--data", photo_directory, "--out", OUTPUT_DIRECTORY)
    (notebook_directory,) = OUTPUT_DIRECTORY.glob("notebooks/*")

    with pytest.raises(ValueError, match="git tracks .*site"):
        build_report(notebook_directory, SITE_DIRECTORY)
    assert read_files(SITE_DIRECTORY) == expected_files


def test_public_report_replaces_tracked_site(repository):
    notebook_path = repository.add_notebook("01_a")
    build_report(repository.notebook_directory, SITE_DIRECTORY)
    track_directory(SITE_DIRECTORY)
    replace_first_cell(notebook_path, "# A new title")
    index_path = build_report(repository.notebook_directory, SITE_DIRECTORY)
    assert "A new title" in index_path.read_text("utf-8")


def test_reproduce_on_photos_does_not_replace_tracked_results(repository, photo_directory):
    repository.add_notebook("01_a")
    repository.reproduce("--out", OUTPUT_DIRECTORY)
    track_directory(OUTPUT_DIRECTORY)
    expected_files = read_files(OUTPUT_DIRECTORY)

    result = repository.reproduce("--data", photo_directory, "--out", OUTPUT_DIRECTORY)
    assert "git tracks" in result.stderr
    assert read_files(OUTPUT_DIRECTORY) == expected_files
    assert repository.reproduce("--out", OUTPUT_DIRECTORY).status == 0


def test_papermill_run_on_photos_does_not_replace_tracked_results(repository, photo_directory):
    parameters = {"context": {"write": str(OUTPUT_DIRECTORY), "tracked": False}}
    Study("01_a", "orl", parameters=parameters)
    track_directory(OUTPUT_DIRECTORY)
    expected_files = read_files(OUTPUT_DIRECTORY)
    with pytest.raises(ValueError, match="git tracks"):
        Study("01_a", str(photo_directory), parameters=parameters)
    assert read_files(OUTPUT_DIRECTORY) == expected_files


def test_export_from_photos_does_not_replace_tracked_file(repository, photo_directory):
    study = Study("10_a", str(photo_directory))
    study.export("table.tex", "first")
    track_directory("exports")
    with pytest.raises(ValueError, match="git tracks"):
        study.export("table.tex", "second")


def test_private_report_without_git_raises_only_for_exposed_directory(repository, monkeypatch):
    repository.add_notebook("01_a")
    repository.reproduce("--out", OUTPUT_DIRECTORY)
    build_report(repository.notebook_directory, SITE_DIRECTORY)
    track_directory(SITE_DIRECTORY)
    monkeypatch.setenv("PATH", "")

    notebook_directory = OUTPUT_DIRECTORY / "notebooks"
    with pytest.raises(ValueError, match="may be tracked"):
        build_report(notebook_directory, SITE_DIRECTORY)
    assert build_report(notebook_directory, Path("new site")).exists()

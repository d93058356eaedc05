"""The Makefile and .ci/run, with a shell script in place of Python."""

import os
import shutil
import subprocess

import pytest

from facelib._paths import REPOSITORY_ROOT
from tests.commands.helpers import write_files

PRINT_ARGUMENTS = 'printf "[%s]" "$@"'
RESULT_NAMES = ("verdicts.csv", "orl/tables/a.csv", "orl/timings/a.csv", "local/verdicts.csv")


@pytest.fixture
def run_in_clone(tmp_path):
    """A function that runs a command in a minimal clone, with a fake conda environment active."""
    clone_directory = tmp_path / "a clone"
    shutil.copytree(REPOSITORY_ROOT / ".ci", clone_directory / ".ci")
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(REPOSITORY_ROOT / name, clone_directory)
    write_files(clone_directory / "results", dict.fromkeys(RESULT_NAMES, "1\n"))
    conda_prefix = tmp_path / "an env"

    def run_command(*command, python_script=PRINT_ARGUMENTS, packages=("facelib", "nbval")):
        for name in packages:
            (conda_prefix / f"lib/python3.14/site-packages/{name}-1.dist-info").mkdir(parents=True)
        write_files(conda_prefix, {"bin/python": f"#!/bin/sh\n{python_script}\n"})
        (conda_prefix / "bin/python").chmod(0o755)
        environment = {"PATH": os.environ["PATH"], "CONDA_PREFIX": str(conda_prefix)}
        return subprocess.run(
            command, cwd=clone_directory, env=environment, capture_output=True, text=True
        )

    return run_command


def test_make_passes_data_path_without_expansion(run_in_clone):
    data_path = '-it\'s $HOME $(error x) `id` "a  b" #1'
    actual = run_in_clone("make", "reproduce", f"DATA={data_path}").stdout
    assert actual == f"[-m][facelib][reproduce][--data={data_path}]"


def test_make_ignores_conda_environment_without_facelib(run_in_clone):
    dry_run = run_in_clone("make", "-n", "report", "PYTHON=true", packages=["nbval"])
    assert ".venv/bin/python -m facelib report" in dry_run.stdout


@pytest.mark.parametrize(
    ("modification", "expected_status"),
    [
        ("echo 2 > orl/timings/a.csv", 0),
        ("echo 2 > orl/tables/a.csv", 1),
        ("echo 2 > verdicts.csv", 1),
        ("echo 1 > orl/tables/new.csv", 1),
        ("rm orl/tables/a.csv", 1),
    ],
)
def test_ci_fails_only_if_table_or_verdict_differs(run_in_clone, modification, expected_status):
    # The arguments are: -m facelib reproduce --out DIRECTORY
    python_script = f'if [ "$3" = reproduce ]; then cd "$5" && {modification}; fi'
    assert run_in_clone(".ci/run", python_script=python_script).returncode == expected_status

"""The dependency lists, the wheel, and properties of committed notebooks that nbval ignores."""

import ast
import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from facelib._paths import NOTEBOOKS, REPOSITORY_ROOT, RESULTS
from facelib._version import __version__
from facelib.commands.notebook_io import get_executable_cells, get_tags, read_notebook
from facelib.study.judging.verdict_file import read_verdicts

PROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
RUNTIME_REQUIREMENTS = [Requirement(text) for text in PROJECT["dependencies"]]
TEST_REQUIREMENTS = [Requirement(text) for text in PROJECT["optional-dependencies"]["test"]]
NOTEBOOK_PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))
NONDETERMINISTIC_TAGS = {"widget", "timing", "exports"}
PRINT_INSTALLED_PATHS = """
from facelib._paths import REPOSITORY_ROOT, RESULTS

print(REPOSITORY_ROOT, (RESULTS / "verdicts.csv").exists())
"""


def iter_imported_packages(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.split(".")[0]


def is_applicable(requirement, environment=None):
    return requirement.marker is None or requirement.marker.evaluate(environment)


def find_run_records():
    """Return the paths of the committed run records whose notebooks exist."""
    notebook_names = {path.stem for path in NOTEBOOK_PATHS}
    return [path for path in RESULTS.glob("*/runs/*.json") if path.stem in notebook_names]


def test_pins_are_exact_and_satisfy_declared_dependencies():
    lines = (REPOSITORY_ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    pinned_versions = {}
    for pin in pins:
        (specifier,) = pin.specifier
        assert specifier.operator == "==", pin
        if is_applicable(pin):
            pinned_versions[canonicalize_name(pin.name)] = specifier.version

    for requirement in filter(is_applicable, RUNTIME_REQUIREMENTS + TEST_REQUIREMENTS):
        pinned_version = pinned_versions[canonicalize_name(requirement.name)]
        assert pinned_version in requirement.specifier, requirement


@pytest.mark.parametrize("python_version", ["3.14", "3.15"])
def test_scikit_image_has_one_requirement_for_each_python(python_version):
    """With two, pip on 3.15 resolves the first alone, and compiles a release that has no wheel."""
    environment = {"python_version": python_version}
    applicable_names = [
        requirement.name
        for requirement in RUNTIME_REQUIREMENTS
        if is_applicable(requirement, environment)
    ]
    assert applicable_names.count("scikit-image") == 1


def test_conda_environment_installs_pinned_requirements():
    environment = yaml.safe_load((REPOSITORY_ROOT / "environment.yml").read_bytes())
    assert environment["dependencies"][-1] == {"pip": ["-r requirements.txt", "-e ."]}


def test_imported_packages_are_declared_dependencies():
    sources = [path.read_bytes() for path in (REPOSITORY_ROOT / "facelib").rglob("*.py")]
    for path in NOTEBOOK_PATHS:
        sources += [cell.source for cell in get_executable_cells(read_notebook(path))]
    imported_packages = {name for source in sources for name in iter_imported_packages(source)}
    declared_names = {canonicalize_name(requirement.name) for requirement in RUNTIME_REQUIREMENTS}
    # The metadata of dlib-bin does not list its top-level package.
    distributions_by_package = {"dlib": ["dlib-bin"]} | packages_distributions()

    for package in imported_packages - sys.stdlib_module_names - {"facelib"}:
        distribution_names = map(canonicalize_name, distributions_by_package[package])
        assert declared_names.intersection(distribution_names), package


def test_citation_version_matches_package():
    citation = yaml.safe_load((REPOSITORY_ROOT / "CITATION.cff").read_bytes())
    assert citation["version"] == __version__


def test_wheel_bundles_study_and_excludes_local_results(tmp_path):
    source_directory = tmp_path / "source"
    shutil.copytree(REPOSITORY_ROOT / "facelib", source_directory / "facelib")
    shutil.copy(REPOSITORY_ROOT / "pyproject.toml", source_directory)
    study_names = {"notebooks/01_a.ipynb", "results/verdicts.csv", "results/orl/tables/01_a.csv"}
    local_names = {f"results/local/{name}" for name in ("verdicts.csv", "tables/a.csv", "a.ipynb")}
    for name in study_names | local_names:
        path = source_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    builder = WheelBuilder(str(source_directory))
    (wheel_path,) = builder.build(directory=str(tmp_path), versions=["standard"])
    install_directory = tmp_path / "site-packages"
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(install_directory)
        member_names = wheel.namelist()

    actual_bundled = {name for name in member_names if "bundled" in name}
    assert actual_bundled == {f"facelib/bundled/{name}" for name in study_names}
    assert "facelib/__init__.pyi" in member_names
    assert "facelib/commands/report.html" in member_names
    assert "facelib/storage/result_store.py" in member_names
    assert f"facelib-{__version__}.dist-info/METADATA" in member_names
    command = [sys.executable, "-c", PRINT_INSTALLED_PATHS]
    assert subprocess.check_output(command, cwd=install_directory) == b"None True\n"


@pytest.mark.parametrize("path", NOTEBOOK_PATHS, ids=lambda path: path.stem)
def test_committed_notebook_is_fully_executed_and_checked_by_nbval(path):
    cells = get_executable_cells(read_notebook(path))
    # nbval does not compare the outputs of a cell that has no execution count.
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert any(cell.outputs for cell in cells)
    for cell in cells:
        tags = set(get_tags(cell))
        assert "NBVAL_" not in cell.source
        assert "nbval-skip" not in tags
        assert "raises-exception" not in tags
        if "nbval-ignore-output" in tags:
            assert tags & NONDETERMINISTIC_TAGS


def test_committed_tables_match_run_records():
    """CI copies `results/` before it runs, so it would never detect an obsolete table."""
    expected_paths = set()
    for record_path in find_run_records():
        dataset_directory = record_path.parents[1]
        for name in json.loads(record_path.read_bytes())["files"]:
            if name.startswith("tables/"):
                expected_paths.add(dataset_directory / name)
    assert set(RESULTS.glob("*/tables/*")) == expected_paths


def test_committed_verdicts_have_run_records():
    record_paths = find_run_records()
    verdicts = read_verdicts(RESULTS / "verdicts.csv")
    assert verdicts != []
    for verdict in verdicts:
        assert RESULTS / verdict.dataset / "runs" / f"{verdict.notebook}.json" in record_paths

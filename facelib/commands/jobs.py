"""Which notebooks run on which data, and in which order. All arguments are checked here."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from nbformat import NotebookNode

from facelib import _paths
from facelib.commands.notebook_io import (
    NOTEBOOK_PATTERN,
    get_executable_cells,
    get_study_metadata,
    parse_parameters,
    read_notebook,
)
from facelib.data import sources
from facelib.study.showing.run_context import get_dataset_name

LOAD_OPTIONS = {"crop", "skip_damaged"}  # Options of load_faces that apply to every notebook.
OVERVIEW_NUMBER = "00"
READS_RESULTS_PATTERN = re.compile(r"\.(stored|verdicts)\(")
UNAVAILABLE_MESSAGE = (
    "{} is not available: `make data` downloads it, or FACELIB_DATA can name its directory."
)


class Job(NamedTuple):
    """One notebook on one data set.

    Attributes
    ----------
    path : Path
        The tracked notebook.
    source : str
        A named set, or the absolute path of a directory of photos.
    parameters : dict
        All of the notebook's parameters.
    overrides : dict
        Those that differ from the notebook's defaults.
    reads : tuple of str or None
        The numbers of the notebooks whose results it reads. None means any.
    n_cells : int
        The number of cells to execute.
    """

    path: Path
    source: str
    parameters: dict[str, Any]
    overrides: dict[str, Any]
    reads: tuple[str, ...] | None
    n_cells: int

    @property
    def dataset(self) -> str:
        """The data set's name in the results directory."""
        return get_dataset_name(self.source)

    @property
    def label(self) -> str:
        """The job's name in messages."""
        return f"{self.path.stem} on {self.dataset}"

    def depends_on(self, earlier_job: Job) -> bool:
        """Return whether this job must wait for one that precedes it in the plan."""
        return self.reads is None or _get_number(earlier_job.path) in self.reads


def select_notebooks(names: list[str]) -> list[Path]:
    """Find notebooks by number, topic or file name.

    Parameters
    ----------
    names : list of str
        The names. An empty list selects every notebook.

    Returns
    -------
    paths : list of Path
        In numerical order, but with the overview last.
    """
    all_paths = sorted(_paths.NOTEBOOKS.glob(NOTEBOOK_PATTERN))
    selected_paths = set() if names else set(all_paths)
    for name in names:
        stem = Path(name).stem.zfill(2)
        matches = {path for path in all_paths if stem in (path.stem, *path.stem.split("_", 1))}
        if not matches:
            available = ", ".join(path.stem for path in all_paths)
            raise ValueError(f"There is no notebook {name!r}; the notebooks are {available}.")
        selected_paths |= matches
    return sorted(selected_paths, key=lambda path: (_get_number(path) == OVERVIEW_NUMBER, path))


def plan_jobs(source: str | None, names: list[str], overrides: dict[str, Any]) -> list[Job]:
    """List the jobs of a run.

    Parameters
    ----------
    source : str or None
        A named set or a path. With None, each notebook runs on every available set that it lists.
    names : list of str
        As in `select_notebooks`.
    overrides : dict
        Parameter values, for the notebooks that have those parameters.

    Returns
    -------
    jobs : list of Job
        In an order in which every job follows those that it depends on.
    """
    notebooks = {path: read_notebook(path) for path in select_notebooks(names)}
    defaults = {path: parse_parameters(notebook, path.name) for path, notebook in notebooks.items()}
    _check_parameter_names(overrides, list(defaults.values()))
    if source is not None:
        source = _resolve_source(source)

    jobs = []
    for path, notebook in notebooks.items():
        datasets = get_study_metadata(notebook)["datasets"]
        if source in sources.NAMED_SETS and source not in datasets and not names:
            continue
        for job_source in [source] if source else datasets:
            jobs.append(_make_job(path, notebook, job_source, defaults[path], overrides))

    named_sets = {job.source for job in jobs}.intersection(sources.NAMED_SETS)
    unavailable_sets = sorted(name for name in named_sets if not sources.is_available(name))
    for name in unavailable_sets:
        print(f"{UNAVAILABLE_MESSAGE.format(name)} Its results stay as they are.")
    return [job for job in jobs if job.source not in unavailable_sets]


def _get_number(path: Path) -> str:
    return path.stem.partition("_")[0]


def _check_parameter_names(overrides: dict[str, Any], defaults: list[dict[str, Any]]) -> None:
    known_names = {name for parameters in defaults for name in parameters}
    unknown_names = sorted(overrides.keys() - LOAD_OPTIONS - known_names)
    if unknown_names:
        available = ", ".join(sorted(known_names))
        raise ValueError(
            f"There is no parameter {unknown_names[0]!r}; the parameters are {available}."
        )


def _resolve_source(source: str) -> str:
    if source not in sources.NAMED_SETS:
        return str(sources.resolve_path(source).resolve())
    if not sources.is_available(source):
        raise FileNotFoundError(UNAVAILABLE_MESSAGE.format(source))
    return source


def _make_job(
    path: Path,
    notebook: NotebookNode,
    source: str,
    defaults: dict[str, Any],
    overrides: dict[str, Any],
) -> Job:
    parameters = {name: overrides.get(name, value) for name, value in defaults.items()}
    parameters["data"] = source
    changed = {
        name: value for name, value in parameters.items() if (name, value) not in defaults.items()
    }
    n_cells = len(get_executable_cells(notebook))
    return Job(path, source, parameters, changed, _get_dependencies(notebook), n_cells)


def _get_dependencies(notebook: NotebookNode) -> tuple[str, ...] | None:
    metadata = get_study_metadata(notebook)
    if "reads" in metadata:
        return tuple(metadata["reads"])
    cells = get_executable_cells(notebook)
    return None if any(READS_RESULTS_PATTERN.search(cell.source) for cell in cells) else ()

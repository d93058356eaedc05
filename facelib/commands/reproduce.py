"""The `reproduce` command: execute the notebooks, and publish each one's results as it ends."""

import platform
import re
import tempfile
import time
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from joblib import cpu_count
from nbformat import NotebookNode
from tqdm import tqdm

from facelib import _paths
from facelib._validation import check_integer
from facelib.commands.destination import Destination
from facelib.commands.execution import CellFailure, NotebookExecutor
from facelib.commands.jobs import LOAD_OPTIONS, Job, plan_jobs
from facelib.commands.notebook_io import (
    get_study_metadata,
    inject_parameters,
    read_notebook,
    serialise_notebook,
    strip_run_metadata,
)
from facelib.commands.scheduling import get_default_job_count, run_jobs
from facelib.data.faces import Faces
from facelib.data.sources import NAMED_SETS
from facelib.storage.result_store import ResultStore
from facelib.storage.transaction import open_transaction
from facelib.study.showing.run_context import RunContext, may_be_committed
from facelib.study.showing.run_record import RECORD_NAME, read_run_record

README_QUOTE_PATTERN = re.compile(
    r"(<!-- results/(\S+) -->\n).*?(?=<!-- end of results -->)", re.DOTALL
)
RECORDED_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "scikit-image",
    "PyWavelets",
    "numba",
    "pillow",
    "matplotlib",
)


class _Execution(NamedTuple):
    """A job that has run. `original_content` is its notebook's file as it was at the start."""

    job: Job
    notebook: NotebookNode
    original_content: bytes
    is_committed_run: bool
    run_directory: Path
    failure: CellFailure | None
    duration: float


def reproduce(
    source: str | None,
    notebook_names: list[str],
    overrides: dict[str, Any],
    output_directory: Path | None,
    max_jobs: int | None = None,
) -> None:
    """Run the study.

    Parameters
    ----------
    source : str or None
        A named set or a directory of photos. With None, every available named set.
    notebook_names : list of str
        The notebooks to run. An empty list selects all.
    overrides : dict
        Notebook parameters to change.
    output_directory : Path or None
        Where to write. By default, `results/` or `results/local/`.
    max_jobs : int, default=None
        The maximum number of concurrent notebooks. By default half the cores, and at least 2.
    """
    n_cores = cpu_count()
    if max_jobs is None:
        max_jobs = get_default_job_count(n_cores)
    check_integer("--jobs", max_jobs)
    jobs = plan_jobs(source, notebook_names, overrides)
    is_default_run = source is None and output_directory is None and not overrides
    destination = Destination(output_directory, is_default_run)
    load_options = {name: overrides[name] for name in LOAD_OPTIONS & overrides.keys()}
    context = RunContext(read=str(destination.results_directory), load=load_options)

    with destination.lock(jobs) as scratch_directory:
        if source is not None and source not in NAMED_SETS:
            context = replace(context, cache=str(scratch_directory))
            _check_gallery(context.load_faces(jobs[0].source, **load_options))

        n_cells = sum(job.n_cells + 1 for job in jobs)  # One cell is injected.
        with tqdm(total=n_cells, unit="cell", leave=False, disable=None) as progress_bar:
            executor = NotebookExecutor(on_cell_start=progress_bar.update)
            run_job = partial(
                _execute_job, executor, context, scratch_directory, destination.is_tracked
            )
            with closing(run_jobs(jobs, run_job, executor.cancel, max_jobs, n_cores)) as executions:
                for execution in executions:
                    with tqdm.external_write_mode():
                        _publish(execution, destination)
        if destination.is_tracked:
            _update_readme(destination.untracked_store)
    print(f"The results are in {destination.results_directory}")


def _check_gallery(faces: Faces) -> None:
    if len(set(faces.people)) < 2:
        raise ValueError(
            f"{faces.name} must hold at least two subjects, as directory/subject/photo.jpg."
        )
    if not (faces.cropped or len(faces.notes)):  # Otherwise the loader has logged it.
        print(faces.summary)


def _execute_job(
    executor: NotebookExecutor,
    context: RunContext,
    scratch_directory: Path,
    is_tracked_run: bool,
    job: Job,
    n_threads: int,
) -> _Execution:
    start_time = time.monotonic()
    job_directory = Path(tempfile.mkdtemp(dir=scratch_directory))
    run_directory = job_directory / "results"
    original_content = job.path.read_bytes()
    notebook = read_notebook(job.path)
    committed_dataset = get_study_metadata(notebook)["committed_on"]
    is_committed_run = is_tracked_run and job.dataset == committed_dataset

    context = replace(context, write=str(run_directory), tracked=is_committed_run)
    inject_parameters(notebook, job.overrides | {"context": asdict(context)})
    failure = executor.execute(notebook, job_directory, n_threads)
    inject_parameters(notebook, job.overrides)  # The context has paths of this machine.
    strip_run_metadata(notebook)
    duration = time.monotonic() - start_time
    return _Execution(
        job, notebook, original_content, is_committed_run, run_directory, failure, duration
    )


def _publish(execution: _Execution, destination: Destination) -> None:
    job = execution.job
    record = read_run_record(execution.run_directory / RECORD_NAME)
    record["parameters"] = job.parameters | {"data": job.dataset}
    record["versions"] = {"python": platform.python_version()}
    record["versions"] |= {name: version(name) for name in RECORDED_LIBRARIES}
    destination.check_privacy(job, record["datasets"])

    if "skipped" in record:
        _publish_skip(execution, record, destination)
        print(f"{job.label}: skipped: {record['skipped']}", flush=True)
    elif execution.failure:
        raise RuntimeError(_save_failed_copy(execution, execution.failure, destination))
    elif destination.is_tracked and not may_be_committed(record["datasets"]):
        raise RuntimeError(f"{job.label} loads photos of your own, so run it with --out.")
    else:
        _publish_success(execution, record, destination)
        print(f"{job.label}: done in {execution.duration:.0f} s", flush=True)


def _publish_success(
    execution: _Execution, record: dict[str, Any], destination: Destination
) -> None:
    job = execution.job
    store = destination.untracked_store
    content = serialise_notebook(execution.notebook)
    with open_transaction() as transaction:
        destination.stage_results(transaction, job, record, ResultStore(execution.run_directory))
        if execution.is_committed_run:
            store.stage_in_place(transaction, job.path, content, execution.original_content)
        else:
            store.stage(transaction, {destination.get_copy_name(job): content})
        store.stage(transaction, {}, remove=[destination.get_failed_copy_name(job)])


def _publish_skip(execution: _Execution, record: dict[str, Any], destination: Destination) -> None:
    """Remove the job's earlier output, which may show subjects who have since been removed."""
    job = execution.job
    run_store = ResultStore(execution.run_directory)
    copy_names = [destination.get_copy_name(job), destination.get_failed_copy_name(job)]
    with open_transaction() as transaction:
        destination.stage_results(transaction, job, record | {"files": []}, run_store)
        destination.untracked_store.stage(transaction, {}, remove=copy_names)


def _save_failed_copy(execution: _Execution, failure: CellFailure, destination: Destination) -> str:
    """Save the notebook with its traceback, and return the error message."""
    cell_number = failure.cell.execution_count
    message = f"{execution.job.label} failed in cell In [{cell_number}]: {failure.message}"
    name = destination.get_failed_copy_name(execution.job)
    try:
        destination.untracked_store.write({name: serialise_notebook(execution.notebook)})
    except OSError as error:
        return f"{message} (no failed copy: {error.strerror})"
    return f"{message} (the failed copy is {destination.untracked_directory / name})"


def _update_readme(store: ResultStore) -> None:
    """Copy into the README each result file that its marker comments name."""
    path = _paths.NOTEBOOKS.with_name("README.md")
    if not path.exists():
        return

    def quote_result(match: re.Match[str]) -> str:
        result_path = _paths.RESULTS / match[2]
        if not result_path.exists():
            return match[0]
        return match[1] + result_path.read_text(encoding="utf-8")

    original = path.read_bytes()
    text = README_QUOTE_PATTERN.sub(quote_result, path.read_text(encoding="utf-8"))
    with open_transaction() as transaction:
        store.stage_in_place(transaction, path, text.encode(), original)

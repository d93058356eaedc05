"""Where a run's results and executed notebooks go."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from facelib import _paths
from facelib.commands.jobs import Job
from facelib.storage.result_store import ResultStore
from facelib.storage.transaction import Transaction
from facelib.study.judging.verdict_file import read_verdicts, serialise_verdicts
from facelib.study.showing.run_context import may_be_committed
from facelib.study.showing.run_record import VERDICTS_NAME, read_run_record, serialise_run_record

LOCK_NAME = ".facelib.lock"
SCRATCH_NAME = ".facelib-scratch"


class Destination:
    """A results directory, and a directory for output that must stay untracked.

    Only the default run writes tracked files. For any other run the two directories are the same.

    Parameters
    ----------
    output_directory : Path or None
        The value of `--out`.
    is_default_run : bool
        Whether the run has no option that changes its results or their location.
    """

    def __init__(self, output_directory: Path | None, is_default_run: bool) -> None:
        default_directory = _paths.get_untracked_directory().resolve()
        self.untracked_directory = (output_directory or default_directory).expanduser().resolve()
        self.is_tracked = bool(is_default_run and _paths.REPOSITORY_ROOT)
        self.results_directory = _paths.RESULTS if self.is_tracked else self.untracked_directory
        self._is_default_directory = self.untracked_directory == default_directory
        self._verdicts_path = self.results_directory / VERDICTS_NAME
        if _is_among_sources(self.untracked_directory, default_directory):
            raise ValueError(f"--out {output_directory} would write among the study's own files.")

    @contextmanager
    def lock(self, jobs: list[Job]) -> Iterator[Path]:
        """Check that `jobs` may write here, exclude other runs, and yield a scratch directory."""
        self._check_existing_files(jobs)
        is_managed = self._is_default_directory or self._verdicts_path.exists()
        ResultStore(self.untracked_directory).claim(is_managed)

        lock = FileLock(self.untracked_directory / LOCK_NAME)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run that writes to {self.untracked_directory}", flush=True)
            lock.acquire()
        scratch_directory = self.untracked_directory / SCRATCH_NAME
        try:
            self._open_stores()  # Only now, since another run may have changed the manifests.
            shutil.rmtree(scratch_directory, ignore_errors=True)  # A killed run leaves its faces.
            # This writes a file, and so meets a full disk before a kernel does.
            ResultStore(scratch_directory).claim(is_managed=True)
            yield scratch_directory
        finally:
            shutil.rmtree(scratch_directory, ignore_errors=True)
            lock.release()

    def get_copy_name(self, job: Job) -> str:
        """Return the untracked path of an executed notebook that is not the committed run."""
        if job.dataset == "orl" and not self.is_tracked:
            return f"notebooks/{job.path.name}"
        return f"notebooks/{job.dataset}/{job.path.name}"

    def get_failed_copy_name(self, job: Job) -> str:
        """Return the untracked path of a notebook that failed."""
        return f"notebooks/failed/{job.path.stem}.{job.dataset}.ipynb"

    def stage_results(
        self, transaction: Transaction, job: Job, record: dict[str, Any], run_store: ResultStore
    ) -> None:
        """Replace the results of the job's previous run.

        Parameters
        ----------
        transaction : Transaction
            Receives the changes.
        job : Job
            The job that has finished or was skipped.
        record : dict
            Its run record.
        run_store : ResultStore
            The files that it wrote, which are moved.
        """
        record_name = f"{job.dataset}/runs/{job.path.stem}.json"
        previous_names = read_run_record(self.results_directory / record_name)["files"]
        new_files = {self._locate(job, name): run_store.get_file(name) for name in record["files"]}
        previous_locations = [self._locate(job, name) for name in previous_names]
        for store in {self.untracked_store, self.results_store}:
            files = {name: file for (owner, name), file in new_files.items() if owner is store}
            obsolete_names = [name for owner, name in previous_locations if owner is store]
            store.stage(transaction, files, remove=obsolete_names)

        job_key = (job.path.stem, job.dataset)
        verdicts = read_verdicts(self._verdicts_path)
        verdicts = [item for item in verdicts if (item.notebook, item.dataset) != job_key]
        if "skipped" not in record:
            verdicts += read_verdicts(run_store.root / VERDICTS_NAME)
        summary_files = {
            VERDICTS_NAME: serialise_verdicts(verdicts),
            record_name: serialise_run_record(record),
        }
        self.results_store.stage(transaction, summary_files)

    def check_privacy(self, job: Job, datasets: list[str]) -> None:
        """Raise if output from `datasets` must not be committed, and git tracks the job's paths."""
        if may_be_committed(datasets, shows_people=True):
            return
        names = [job.dataset, self.get_copy_name(job), self.get_failed_copy_name(job)]
        if not self.is_tracked:
            names.append(VERDICTS_NAME)
        ResultStore(self.untracked_directory).check_untracked(names)

    def _locate(self, job: Job, name: str) -> tuple[ResultStore, str]:
        """Map a path in a run's own directory to its store, and its path there."""
        subdirectory, _, file_name = name.partition("/")
        if subdirectory == "private":
            return self.untracked_store, f"{job.dataset}/figures/{file_name}"
        return self.results_store, f"{job.dataset}/{name}"

    def _check_existing_files(self, jobs: list[Job]) -> None:
        """Raise now for what would otherwise fail after a notebook has run."""
        read_verdicts(self._verdicts_path)
        for record_path in self.results_directory.glob("*/runs/[0-9][0-9]_*.json"):
            read_run_record(record_path)
        for job in jobs:
            if self.results_directory.is_relative_to(job.source):
                raise ValueError(
                    f"{self.results_directory} is inside the photos, and would be loaded as a "
                    "subject. Choose another --out."
                )
            self.check_privacy(job, [job.dataset])

    def _open_stores(self) -> None:
        self.untracked_store = ResultStore(self.untracked_directory)
        self.results_store = self.untracked_store
        if self.is_tracked:
            self.results_store = ResultStore(self.results_directory, self.untracked_directory)
        elif not self._verdicts_path.exists():  # The file marks the directory as facelib's.
            self.results_store.write({VERDICTS_NAME: serialise_verdicts([])})


def _is_among_sources(directory: Path, default_directory: Path) -> bool:
    if directory.is_relative_to(default_directory):
        return False
    is_below_sources = any(map(directory.is_relative_to, [_paths.RESULTS, _paths.NOTEBOOKS]))
    return is_below_sources or directory == _paths.NOTEBOOKS.parent

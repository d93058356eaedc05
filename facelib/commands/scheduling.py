"""Running jobs concurrently within a budget of cores."""

from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from facelib.commands.jobs import Job

# About a third of a notebook's time is serial, so more concurrent jobs beat more threads.
DEFAULT_THREADS_PER_JOB = 2
MIN_DEFAULT_JOBS = 2


class _RunningJob(NamedTuple):
    job: Job
    n_threads: int


def get_default_job_count(n_cores: int) -> int:
    """Return how many notebooks run at a time unless `--jobs` is given."""
    return max(MIN_DEFAULT_JOBS, n_cores // DEFAULT_THREADS_PER_JOB)


def run_jobs[Result](
    jobs: list[Job],
    run_job: Callable[[Job, int], Result],
    cancel_jobs: Callable[[], None],
    max_jobs: int,
    n_cores: int,
) -> Generator[Result]:
    """Start each job once its dependencies have finished and a core is free.

    Parameters
    ----------
    jobs : list of Job
        In priority order.
    run_job : callable
        Called in a worker thread, with a job and the number of threads that it may use.
    cancel_jobs : callable
        Makes the running calls return early. It is called if the iteration is abandoned.
    max_jobs : int
        The maximum number of concurrent jobs.
    n_cores : int
        The maximum of their total number of threads.

    Yields
    ------
    result : object
        The return values, in order of completion. A job's dependants start only after the caller
        has processed its result.
    """
    unfinished_jobs = list(jobs)
    running: dict[Future[Result], _RunningJob] = {}
    with ThreadPoolExecutor(max_jobs) as executor:
        try:
            while unfinished_jobs:
                started_jobs = [item.job for item in running.values()]
                ready_jobs = [
                    job for job in _find_unblocked(unfinished_jobs) if job not in started_jobs
                ]
                n_free_cores = n_cores - sum(item.n_threads for item in running.values())
                n_to_start = min(len(ready_jobs), max_jobs - len(running), n_free_cores)
                for index, job in enumerate(ready_jobs[:n_to_start]):
                    n_threads = n_free_cores // (n_to_start - index)
                    n_free_cores -= n_threads
                    running[executor.submit(run_job, job, n_threads)] = _RunningJob(job, n_threads)

                finished_futures, _ = wait(running, return_when=FIRST_COMPLETED)
                for future in finished_futures:
                    yield future.result()
                    unfinished_jobs.remove(running.pop(future).job)
        finally:
            cancel_jobs()


def _find_unblocked(unfinished_jobs: list[Job]) -> list[Job]:
    return [
        job
        for index, job in enumerate(unfinished_jobs)
        if not any(map(job.depends_on, unfinished_jobs[:index]))
    ]

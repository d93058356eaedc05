"""Executing notebooks with papermill, in kernels of this interpreter."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.engines import NBClientEngine

from facelib import _paths

THREAD_LIMIT_VARIABLES = (
    "LOKY_MAX_CPU_COUNT",  # For joblib.cpu_count, and hence for sweep.
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class CellFailure(NamedTuple):
    """The cell at which a notebook stopped, and its error on one line."""

    cell: NotebookNode
    message: str


def make_kernel_environment(**variables: str) -> dict[str, str]:
    """Return this process's environment plus `variables`, set to import this facelib."""
    environment = {**os.environ, **variables}
    for name in ("MPLBACKEND", "JPY_SESSION_NAME"):
        environment.pop(name, None)
    data_directory = environment.get("FACELIB_DATA")
    if data_directory:  # A kernel may start in another directory.
        environment["FACELIB_DATA"] = str(Path(data_directory).expanduser().resolve())
    if _paths.REPOSITORY_ROOT:
        search_paths = [str(_paths.REPOSITORY_ROOT), environment.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_paths))
    return environment


class NotebookExecutor:
    """Executes notebooks from any thread, and can kill all of their kernels.

    Parameters
    ----------
    on_cell_start : callable
        Called without arguments before each cell, to report progress.
    """

    def __init__(self, on_cell_start: Callable[[], object]) -> None:
        self._on_cell_start = on_cell_start
        self._kernel_managers: list[Any] = []
        self._is_cancelled = False

    def execute(
        self, notebook: NotebookNode, ipython_directory: Path, n_threads: int
    ) -> CellFailure | None:
        """Execute a notebook in place, up to its first failing cell.

        Parameters
        ----------
        notebook : NotebookNode
            It receives the outputs.
        ipython_directory : Path
            Replaces the user's IPython profile, which could change the outputs.
        n_threads : int
            The kernel's limit on compute threads.

        Returns
        -------
        failure : CellFailure or None
            None if every cell succeeded.
        """
        thread_limits = dict.fromkeys(THREAD_LIMIT_VARIABLES, str(n_threads))
        environment = make_kernel_environment(IPYTHONDIR=str(ipython_directory), **thread_limits)
        started_cells = []

        def start_cell(cell: NotebookNode, cell_index: int) -> None:
            if self._is_cancelled:  # The kernel was still starting when cancel was called.
                raise CancelledError
            started_cells.append(cell)
            self._on_cell_start()

        notebook.metadata["papermill"] = {}
        try:
            # Unlike papermill.execute_notebook, the engine keeps the outputs after a failure.
            NBClientEngine.execute_notebook(
                notebook,
                "python3",
                kernel_manager_class=self._make_kernel_manager_class(environment),
                progress_bar=False,
                on_cell_execute=start_cell,
                record_timing=False,
                coalesce_streams=True,
                shutdown_kernel="immediate",
            )
        except DeadKernelError:
            return CellFailure(started_cells[-1], "the kernel died, perhaps for lack of memory")
        if notebook.metadata.papermill["exception"]:
            return CellFailure(started_cells[-1], _get_error_message(started_cells[-1]))
        return None

    def cancel(self) -> None:
        """Kill every running kernel, so that each call of `execute` ends promptly."""
        self._is_cancelled = True
        for manager in self._kernel_managers:
            process = getattr(manager.provisioner, "process", None)
            if process is not None:
                process.kill()

    def _make_kernel_manager_class(self, environment: dict[str, str]) -> type:
        kernel_managers = self._kernel_managers

        class LocalKernelManager(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # Without search directories, "python3" is always this interpreter.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                self.transport_encryption = "auto"
                await super().start_kernel(**options, env=environment)
                kernel_managers.append(self)

        return LocalKernelManager


def _get_error_message(cell: NotebookNode) -> str:
    for output in cell.outputs:
        if output.output_type == "error":
            return " ".join(f"{output.ename}: {output.evalue}".split())
    return "the cell failed"

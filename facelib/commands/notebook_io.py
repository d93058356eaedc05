"""Reading, parameterising and serialising notebooks."""

import ast
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from facelib.storage.digests import INJECTED_TAG

NOTEBOOK_PATTERN = "[0-9][0-9]_*.ipynb"
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def get_tags(cell: NotebookNode) -> list[str]:
    """Return a cell's tags."""
    return cell.metadata.get("tags", [])


def get_executable_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the code cells that are not blank."""
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook, or raise a `ValueError` that names the file."""
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a readable notebook.") from error


def serialise_notebook(notebook: NotebookNode) -> bytes:
    """Return the content of a notebook's file."""
    return (nbformat.writes(notebook) + "\n").encode()


def get_study_metadata(notebook: NotebookNode) -> dict[str, Any]:
    """Return a notebook's `facelib` metadata, with defaults for `datasets` and `committed_on`."""
    return {"datasets": ["orl"], "committed_on": "orl"} | notebook.metadata.get("facelib", {})


def parse_parameters(notebook: NotebookNode, name: str) -> dict[str, Any]:
    """Return the values that the cell tagged `parameters` assigns, except `context`."""
    try:
        (cell,) = [cell for cell in notebook.cells if "parameters" in get_tags(cell)]
        assignments: list[Any] = ast.parse(cell.source).body
        parameters = {item.targets[0].id: ast.literal_eval(item.value) for item in assignments}
    except (ValueError, SyntaxError, AttributeError) as error:
        raise ValueError(
            f"{name} needs one cell tagged 'parameters', with only lines like name = literal."
        ) from error
    parameters.pop("context", None)
    return parameters


def inject_parameters(notebook: NotebookNode, parameters: dict[str, Any]) -> None:
    """Assign `parameters` in a cell after the defaults, in place of any earlier such cell."""
    notebook.cells = [cell for cell in notebook.cells if INJECTED_TAG not in get_tags(cell)]
    if not parameters:
        return
    # papermill's own injection converts a tuple to a string, and draws a random cell id.
    source = "\n".join(f"{name} = {value!r}" for name, value in parameters.items())
    cell = nbformat.v4.new_code_cell(source, id=INJECTED_TAG, metadata={"tags": [INJECTED_TAG]})
    defaults_index = ["parameters" in get_tags(cell) for cell in notebook.cells].index(True)
    notebook.cells.insert(defaults_index + 1, cell)


def strip_run_metadata(notebook: NotebookNode) -> None:
    """Remove everything that differs between runs or machines, and renumber the cells."""
    for execution_count, cell in enumerate(get_executable_cells(notebook), start=1):
        for node in [cell, *cell.outputs]:
            if "execution_count" in node:
                node.execution_count = execution_count
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    notebook.metadata.get("language_info", {}).pop("version", None)
    for cell in notebook.cells:
        for key in ("papermill", "execution"):
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs = [
                output for output in cell.outputs if WIDGET_MIME_TYPE not in output.get("data", {})
            ]

"""The digests by which the result store detects a user's changes."""

import hashlib
import json
from pathlib import Path
from typing import Any

INJECTED_TAG = "injected-parameters"


def compute_digest(path: Path, content: bytes) -> str:
    """Compute the SHA-256 of a file.

    Parameters
    ----------
    path : Path
        The file's name. For a notebook only the cell sources count, since Jupyter saves outputs
        and metadata without the user editing anything.
    content : bytes
        The file's content.

    Returns
    -------
    digest : str
        64 hexadecimal digits.
    """
    notebook = parse_notebook(path, content)
    if notebook is not None:
        sources = [
            "".join(cell["source"])
            for cell in notebook["cells"]
            if INJECTED_TAG not in cell["metadata"].get("tags", [])
        ]
        content = ascii(sources).encode()
    return hashlib.sha256(content).hexdigest()


def parse_notebook(path: Path, content: bytes) -> dict[str, Any] | None:
    """Return the JSON of a notebook, or None for any other file."""
    if path.suffix != ".ipynb":
        return None
    try:
        notebook = json.loads(content)
        if all({"source", "metadata"} <= cell.keys() for cell in notebook["cells"]):
            return notebook
    except ValueError, TypeError, KeyError, AttributeError:
        pass
    return None


def strip_outputs(path: Path, content: bytes) -> bytes:
    """Return a notebook without its outputs and widget state, and any other file unchanged."""
    notebook = parse_notebook(path, content)
    if notebook is None:
        return content
    notebook.get("metadata", {}).pop("widgets", None)
    for cell in notebook["cells"]:
        if "outputs" in cell:
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()

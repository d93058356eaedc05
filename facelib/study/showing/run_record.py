"""The record of one notebook's run: its metadata, and the result files that belong to it."""

import json
import re
from pathlib import Path
from typing import Any

from facelib._version import __version__
from facelib.storage.result_store import ResultStore
from facelib.study.showing.run_context import may_be_committed

RECORD_NAME = "run.json"
VERDICTS_NAME = "verdicts.csv"
RESULT_NAME_PATTERN = re.compile(r"(tables|figures|private|timings)/[^/\\]+")


def read_run_record(path: Path) -> dict[str, Any]:
    """Read a run record of any format.

    Parameters
    ----------
    path : Path
        The JSON file, which need not exist.

    Returns
    -------
    record : dict
        It always has the keys "data_digest", "files" and "datasets". Since format 3, "facelib" is
        the release that wrote it.
    """
    defaults: dict[str, Any] = {"data_digest": "", "files": [], "datasets": []}
    if not path.exists():
        return defaults
    try:
        record = json.loads(path.read_bytes())
        if "data_digest" in record and all(map(RESULT_NAME_PATTERN.fullmatch, record["files"])):
            return defaults | record
    except ValueError, TypeError, KeyError:
        pass
    raise ValueError(f"{path} is not a run record that facelib wrote. Move it elsewhere.")


def serialise_run_record(record: dict[str, Any]) -> bytes:
    """Return the content of a run record's file."""
    return (json.dumps(record, indent=2, default=repr) + "\n").encode()


class RunRecorder:
    """Writes a run's results and its record to a directory, in place of the previous run's.

    Parameters
    ----------
    directory : str or None
        The output directory. With None, nothing is written.
    datasets : list of str
        The names of the data sets that the run has loaded.
    **metadata
        More fields of the record.
    """

    def __init__(self, directory: str | None, datasets: list[str], **metadata: Any) -> None:
        self.record: dict[str, Any] = {
            "facelib": __version__,
            "files": [],
            "datasets": datasets,
            **metadata,
        }
        self._store = ResultStore(Path(directory)) if directory else None
        if self._store:
            record_path = self._store.root / RECORD_NAME
            previous_names = [*read_run_record(record_path)["files"], VERDICTS_NAME]
            self._check_privacy(self._store, [RECORD_NAME, *previous_names])
            self._store.claim(is_managed=record_path.exists())
            self._store.write({RECORD_NAME: serialise_run_record(self.record)}, previous_names)

    def update_metadata(self, **metadata: Any) -> None:
        """Set fields of the record."""
        self.record |= metadata
        self._write({})

    def add_file(self, name: str, content: bytes) -> None:
        """Write a result under its relative path, and list it in the record."""
        if RESULT_NAME_PATTERN.fullmatch(name):
            self.record["files"] = sorted({*self.record["files"], name})
        self._write({name: content})

    def _write(self, files: dict[str, bytes]) -> None:
        if self._store:
            files = files | {RECORD_NAME: serialise_run_record(self.record)}
            self._check_privacy(self._store, list(files))
            self._store.write(files)

    def _check_privacy(self, store: ResultStore, names: list[str]) -> None:
        if not may_be_committed(self.record["datasets"], shows_people=True):
            store.check_untracked(names)

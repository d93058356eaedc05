from pathlib import Path

import pytest

from facelib.storage.result_store import ResultStore


def test_locked_file_raises_before_any_file_changes(tmp_path, monkeypatch):
    names = ["a.csv", "locked.csv"]
    ResultStore(tmp_path).write(dict.fromkeys(names, b"old"))
    open_file = Path.open

    def open_with_windows_lock(path, mode="r", *arguments, **options):
        if path.name == "locked.csv" and mode != "rb":
            raise PermissionError(path)
        return open_file(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_with_windows_lock)
    with pytest.raises(PermissionError, match="locked.csv"):
        ResultStore(tmp_path).write(dict.fromkeys(names, b"new"))
    actual = {path.name: path.read_bytes() for path in tmp_path.glob("*.csv*")}
    assert actual == dict.fromkeys(names, b"old")

import hashlib
import json

import pytest

from facelib._version import __version__
from facelib.storage.result_store import MANIFEST_NAME, ResultStore


def read_backups(root):
    return [path.read_bytes() for path in root.glob("set-aside/*")]


def test_manifest_maps_relative_paths_to_sha256_and_records_version(tmp_path):
    ResultStore(tmp_path).write({"tables/a.csv": b"1"})
    actual = json.loads((tmp_path / MANIFEST_NAME).read_text())
    expected_digests = {"tables/a.csv": hashlib.sha256(b"1").hexdigest()}
    assert actual == {"format": 3, "facelib": __version__, "files": expected_digests}


def test_write_replaces_unmodified_file_without_backup(tmp_path):
    ResultStore(tmp_path).write({"a.csv": b"first"})
    ResultStore(tmp_path).write({"a.csv": b"second"})
    assert (tmp_path / "a.csv").read_bytes() == b"second"
    assert read_backups(tmp_path) == []


def test_write_backs_up_file_that_holds_another_files_content(tmp_path):
    ResultStore(tmp_path).write({"a.csv": b"a", "b.csv": b"b"})
    (tmp_path / "a.csv").write_bytes(b"b")
    ResultStore(tmp_path).write({"a.csv": b"new"})
    assert read_backups(tmp_path) == [b"b"]


def test_removal_backs_up_modified_file(tmp_path):
    ResultStore(tmp_path).write({"a.csv": b"a", "b.csv": b"b"})
    (tmp_path / "a.csv").write_bytes(b"edited")
    ResultStore(tmp_path).write({}, remove=["a.csv", "b.csv"])
    assert read_backups(tmp_path) == [b"edited"]
    assert list(tmp_path.glob("*.csv")) == []


def test_stored_file_is_moved_between_stores(tmp_path):
    source = ResultStore(tmp_path / "source")
    source.write({"a.csv": b"a"})
    target = ResultStore(tmp_path / "target")
    target.write({"tables/b.csv": source.get_file("a.csv")})
    assert (target.root / "tables/b.csv").read_bytes() == b"a"
    assert not target.is_modified("tables/b.csv")
    assert not (source.root / "a.csv").exists()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [("{", "not a readable manifest"), ('{"format": 4, "files": {}}', "Upgrade facelib")],
)
def test_unreadable_or_newer_manifest_raises(tmp_path, content, expected_message):
    (tmp_path / MANIFEST_NAME).write_text(content)
    with pytest.raises(ValueError, match=expected_message):
        ResultStore(tmp_path)


def test_manifest_entries_outside_root_are_ignored(tmp_path):
    files = {"../a.html": "0", str(tmp_path / "b.html"): "0", "c.html": "0"}
    (tmp_path / MANIFEST_NAME).write_text(json.dumps({"format": 3, "files": files}))
    assert list(ResultStore(tmp_path).digests) == ["c.html"]


@pytest.mark.parametrize("rules", ["*.log\n", "*\n!*.html\n"])
def test_claim_raises_on_gitignore_that_exposes_output(tmp_path, rules):
    (tmp_path / ".gitignore").write_text(rules)
    with pytest.raises(ValueError, match="would let git see"):
        ResultStore(tmp_path).claim(is_managed=True)

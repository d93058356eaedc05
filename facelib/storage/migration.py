"""Building the manifest of a directory in format 1 (facelib 1.0.0 and 2.0.0) or 2 (3.0.0).

Those formats marked an unchanged file in four ways: a truncated digest in a run record (format 2
only), a source hash in a notebook's metadata, the menu of a report page, and none for lab docs.
"""

import json
from pathlib import Path

from facelib.storage.digests import compute_digest, parse_notebook

RECORD_PATTERNS = ("run.json", "*/runs/[0-9][0-9]_*.json")
RESULT_PATTERNS = ("verdicts.csv", "*/*", "*/*/*")
NOTEBOOK_PATTERNS = ("*.ipynb", "notebooks/**/*.ipynb")
BACKUP_DIRECTORY_NAME = "set-aside"
TRUNCATED_LENGTH = 16
REPORT_MENU = b'<nav aria-label="Notebooks">'
# The docs that `make lab` copied in format 2.
FORMAT_2_DOC_DIGESTS = {
    "d38f452b59a32361",  # api.md
    "989836769a7c7ab6",  # comparing.md
    "9f034ff24835c3db",  # data.md
    "0660f2099bd77443",  # extending.md
    "eb65c0deb733429f",  # protocol.md
    "c9c792af77f9fd5c",  # running.md
    "43dd07206cb78152",  # speed.md
}


def build_manifest(root: Path) -> dict[str, str]:
    """Find the files that an earlier release wrote and that nobody has changed since.

    Parameters
    ----------
    root : Path
        A directory that has no manifest.

    Returns
    -------
    digests : dict of str to str
        The SHA-256 of each such file, by its relative path.
    """
    records = _read_records(root)
    known_digests = {digest for record in records.values() for digest in record.get("digests", [])}
    unchanged_paths = list(records)
    if known_digests:
        candidates = _glob_files(root, RESULT_PATTERNS)
        unchanged_paths += [path for path in candidates if _has_digest(path, known_digests)]
    docs = _glob_files(root, ("docs/*.md",))
    unchanged_paths += [path for path in docs if _has_digest(path, FORMAT_2_DOC_DIGESTS)]
    unchanged_paths += filter(_matches_source_hash, _glob_files(root, NOTEBOOK_PATTERNS))
    unchanged_paths += filter(_is_report_page, _glob_files(root, ("*.html",)))
    return {
        path.relative_to(root).as_posix(): compute_digest(path, path.read_bytes())
        for path in unchanged_paths
    }


def _glob_files(root: Path, patterns: tuple[str, ...]) -> list[Path]:
    paths = [path for pattern in patterns for path in root.glob(pattern) if path.is_file()]
    # A backup is the user's, and local/ has a manifest of its own.
    excluded_names = (BACKUP_DIRECTORY_NAME, "local")
    return [path for path in paths if path.relative_to(root).parts[0] not in excluded_names]


def _read_records(root: Path) -> dict[Path, dict]:
    records = {}
    for path in _glob_files(root, RECORD_PATTERNS):
        try:
            record = json.loads(path.read_bytes())
        except ValueError:
            continue
        if isinstance(record, dict) and "data_digest" in record:
            records[path] = record
    return records


def _has_digest(path: Path, truncated_digests: set[str]) -> bool:
    return compute_digest(path, path.read_bytes())[:TRUNCATED_LENGTH] in truncated_digests


def _matches_source_hash(path: Path) -> bool:
    content = path.read_bytes()
    notebook = parse_notebook(path, content) or {}
    source_hash = notebook.get("metadata", {}).get("facelib", {}).get("copied_from")
    return source_hash == compute_digest(path, content)


def _is_report_page(path: Path) -> bool:
    return REPORT_MENU in path.read_bytes()

"""The locations of the study's files, in a repository or in an installed wheel."""

from pathlib import Path

_BUNDLE_DIRECTORY = Path(__file__).resolve().with_name("bundled")  # Only a wheel has it.

REPOSITORY_ROOT: Path | None = None if _BUNDLE_DIRECTORY.is_dir() else _BUNDLE_DIRECTORY.parents[1]
NOTEBOOKS: Path = (REPOSITORY_ROOT or _BUNDLE_DIRECTORY) / "notebooks"
DOCS: Path = (REPOSITORY_ROOT or _BUNDLE_DIRECTORY) / "docs"
RESULTS: Path = (REPOSITORY_ROOT or _BUNDLE_DIRECTORY) / "results"


def get_untracked_directory() -> Path:
    """Return the default directory for output that must never be committed."""
    return RESULTS / "local" if REPOSITORY_ROOT else Path("facelib-results").resolve()

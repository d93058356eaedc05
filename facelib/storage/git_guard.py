"""Keeping output that may show a user's photos out of git."""

import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

IGNORE_EVERYTHING = b"*\n"


def ignores_everything(directory: Path) -> bool:
    """Return whether the .gitignore in `directory` hides all of its untracked files."""
    path = directory / ".gitignore"
    if not path.is_file():
        return False
    patterns = path.read_bytes().split()
    return b"*" in patterns and not any(pattern.startswith(b"!") for pattern in patterns)


def check_untracked(paths: Iterable[Path], root: Path) -> None:
    """Raise if git tracks any of `paths`, or any file below one of them.

    Parameters
    ----------
    paths : iterable of Path
        Absolute paths, which need not exist.
    root : Path
        The output directory that contains them.
    """
    pathspecs_by_directory = defaultdict(list)
    for path in paths:
        directory = next(filter(Path.is_dir, path.parents))
        pathspecs_by_directory[directory.resolve()].append(str(path.relative_to(directory)))

    for directory, pathspecs in pathspecs_by_directory.items():
        if not any((parent / ".git").exists() for parent in [directory, *directory.parents]):
            continue
        command = ["git", "--literal-pathspecs", "ls-files", "--", *pathspecs]
        try:
            output = subprocess.run(command, cwd=directory, capture_output=True, check=True).stdout
        except OSError, subprocess.CalledProcessError:
            # Files in a new directory, or in one that has always been ignored, cannot be tracked.
            if not root.exists() or not any(root.iterdir()) or ignores_everything(root):
                continue
            raise ValueError(
                f"{root} is in a git repository, and `git ls-files` failed there, so its files may "
                "be tracked. Choose a new or empty directory."
            ) from None
        if output:
            tracked_path = directory / output.splitlines()[0].decode(errors="replace")
            raise ValueError(
                f"git tracks {tracked_path}, and this output may show your photos or be derived "
                "from them. Choose a new or empty directory."
            )

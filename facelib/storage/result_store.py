"""A directory in which facelib never overwrites a file that someone else has changed."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from facelib._version import __version__
from facelib.storage.digests import compute_digest, strip_outputs
from facelib.storage.git_guard import IGNORE_EVERYTHING, check_untracked, ignores_everything
from facelib.storage.migration import BACKUP_DIRECTORY_NAME, build_manifest
from facelib.storage.transaction import Transaction, open_transaction

FORMAT = 3
BACKUP_ID_LENGTH = 16
MANIFEST_NAME = ".facelib-manifest.json"


class StoredFile(NamedTuple):
    """A file in one store, which another store can take by moving it."""

    path: Path
    digest: str


class ResultStore:
    """Writes files below `root`, and records their digests in a manifest.

    A file whose digest differs from the manifest's is the user's. It is backed up to `set-aside/`
    before it is replaced or removed.

    Parameters
    ----------
    root : Path
        The directory, which need not exist.
    backup_root : Path, default=None
        The parent of `set-aside/`. By default, `root`.

    Attributes
    ----------
    digests : dict of str to str
        The manifest: the SHA-256 of each file as it was written, by its relative POSIX path.
    """

    def __init__(self, root: Path, backup_root: Path | None = None) -> None:
        self.root = root.expanduser().absolute()
        self.backup_directory = (backup_root or self.root) / BACKUP_DIRECTORY_NAME
        self.digests = self._read_manifest()

    def claim(self, is_managed: bool, hide_from_git: bool = True) -> None:
        """Create the directory, or check that an existing one is safe to write in.

        Parameters
        ----------
        is_managed : bool
            Whether the caller has found its own earlier output. Otherwise the directory must have
            no visible files.
        hide_from_git : bool, default=True
            Add a .gitignore that matches everything, since the output may show faces.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        visible_names = sorted(path.name for path in self.root.glob("[!.]*"))
        if visible_names and not is_managed:
            raise ValueError(
                f"{self.root} holds files that facelib did not write, such as {visible_names[0]}. "
                "Choose a new or empty directory."
            )
        if not hide_from_git or ignores_everything(self.root):
            return
        gitignore = self.root / ".gitignore"
        if gitignore.exists():
            raise ValueError(
                f"{gitignore} would let git see this output, which may show faces. "
                "Choose a new or empty directory."
            )
        gitignore.write_bytes(IGNORE_EVERYTHING)

    def check_untracked(self, names: Iterable[str]) -> None:
        """Raise if git tracks any of these relative paths, or a file below one."""
        check_untracked([self.root / name for name in names], self.root)

    def is_modified(self, name: str) -> bool:
        """Return whether the file exists, and differs from what this store last wrote there."""
        path = self.root / name
        return path.exists() and compute_digest(path, path.read_bytes()) != self.digests.get(name)

    def get_file(self, name: str) -> StoredFile:
        """Return a reference by which another store can take this file without reading it."""
        return StoredFile(self.root / name, self.digests[name])

    def write(self, files: Mapping[str, bytes | StoredFile], remove: Iterable[str] = ()) -> None:
        """Write and remove files in a transaction of their own; see `stage`."""
        with open_transaction() as transaction:
            self.stage(transaction, files, remove)

    def stage(
        self,
        transaction: Transaction,
        files: Mapping[str, bytes | StoredFile],
        remove: Iterable[str] = (),
    ) -> None:
        """Add writes and removals to a transaction, with their backups and the new manifest.

        Parameters
        ----------
        transaction : Transaction
            It may span several stores.
        files : dict of str to bytes or StoredFile
            The new content, by relative path.
        remove : iterable of str, default=()
            Relative paths to delete, unless they are in `files`.
        """
        previous_digests = dict(self.digests)
        for name, content in files.items():
            self._stage_write(transaction, name, content)
        for name in sorted(set(remove) - files.keys()):
            self._stage_removal(transaction, name)
        if files or self.digests != previous_digests:
            manifest = {"format": FORMAT, "facelib": __version__, "files": self.digests}
            text = json.dumps(manifest, indent=2, sort_keys=True) + "\n"
            transaction.writes[self.root / MANIFEST_NAME] = text.encode()

    def stage_in_place(
        self, transaction: Transaction, path: Path, content: bytes, original: bytes
    ) -> None:
        """Add the rewrite of a source file that lies outside the store, such as the README.

        Parameters
        ----------
        transaction : Transaction
            As in `stage`.
        path : Path
            The file.
        content : bytes
            Its new content.
        original : bytes
            The content from which that was derived. Any later change is backed up.
        """
        if path.exists() and path.read_bytes() not in (original, content):
            self._stage_backup(transaction, path, path.read_bytes())
        transaction.writes[path] = content

    def _stage_write(
        self, transaction: Transaction, name: str, content: bytes | StoredFile
    ) -> None:
        path = self.root / name
        digest = compute_digest(path, content) if isinstance(content, bytes) else content.digest
        if self.is_modified(name) and compute_digest(path, path.read_bytes()) != digest:
            self._stage_backup(transaction, path, path.read_bytes())
        transaction.writes[path] = content if isinstance(content, bytes) else content.path
        self.digests[name] = digest

    def _stage_removal(self, transaction: Transaction, name: str) -> None:
        path = self.root / name
        if self.is_modified(name):  # An obsolete notebook's outputs may show withdrawn photos.
            self._stage_backup(transaction, path, strip_outputs(path, path.read_bytes()))
        transaction.removals.append(path)
        self.digests.pop(name, None)

    def _stage_backup(self, transaction: Transaction, path: Path, content: bytes) -> None:
        content_id = hashlib.sha256(content).hexdigest()[:BACKUP_ID_LENGTH]
        backup_path = self.backup_directory / f"{path.stem}.{content_id}{path.suffix}"
        transaction.writes[backup_path] = content
        transaction.messages.append(f"{path} may hold your work, so it is moved to {backup_path}")

    def _read_manifest(self) -> dict[str, str]:
        path = self.root / MANIFEST_NAME
        if not path.exists():
            return build_manifest(self.root)
        try:
            manifest = json.loads(path.read_bytes())
            stored_format = int(manifest["format"])
            digests = dict(manifest["files"])
        except ValueError, TypeError, KeyError:
            raise ValueError(
                f"{path} is not a readable manifest. Delete it: the next run then backs up every "
                "file that it replaces."
            ) from None
        if stored_format > FORMAT:
            raise ValueError(
                f"{path} has format {stored_format}, from facelib {manifest.get('facelib')}; "
                f"facelib {__version__} reads up to format {FORMAT}. Upgrade facelib."
            )
        # Callers delete what the manifest lists, so no entry may lead outside the directory.
        return {name: digest for name, digest in digests.items() if _is_below_root(name)}


def _is_below_root(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts

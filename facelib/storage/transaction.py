"""All-or-nothing replacement of a group of files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Transaction:
    """Pending changes to the file system.

    Attributes
    ----------
    writes : dict of Path to bytes or Path
        Each target's content, or a file to move there. Targets are replaced in this order.
    removals : list of Path
        Files to delete afterwards.
    messages : list of str
        Lines to print on success.
    """

    writes: dict[Path, bytes | Path] = field(default_factory=dict)
    removals: list[Path] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)

    def commit(self) -> None:
        """Apply the changes. A full disk or a locked file raises before any target changes."""
        temporary_paths = {path: path.with_name(f".{path.name}.part") for path in self.writes}
        try:
            for path, content in self.writes.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    shutil.move(content, temporary_paths[path])
                else:
                    temporary_paths[path].write_bytes(content)
            for path in filter(Path.exists, [*self.writes, *self.removals]):
                path.open("ab").close()  # Fails if a program locks the file, as Excel does.
            for path, temporary_path in temporary_paths.items():
                temporary_path.replace(path)
        finally:
            for temporary_path in temporary_paths.values():
                temporary_path.unlink(missing_ok=True)
        for path in self.removals:
            path.unlink(missing_ok=True)
        for message in self.messages:
            print(message, flush=True)


@contextmanager
def open_transaction() -> Iterator[Transaction]:
    """Yield a `Transaction`, and commit it unless the block raises."""
    transaction = Transaction()
    yield transaction
    transaction.commit()

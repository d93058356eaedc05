"""The files of a directory or a zip archive, by relative path."""

import os
import re
import threading
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

type FileOpener = Callable[[], IO[Any]]

MAX_ZIP_GB = 2  # Uncompressed.
UNPACK_ADVICE = "unpack it, and load the directory."
ENCRYPTED_FLAG = 0x1
COMPRESSION_METHODS = (
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
    zipfile.ZIP_ZSTANDARD,
)
HIDDEN_PATTERN = re.compile(r"(^|/)(\.|__MACOSX|@eaDir|\$RECYCLE\.BIN|System Volume Information)")


class FileSource(NamedTuple):
    """A tree of files.

    Attributes
    ----------
    files : dict of str to callable
        For each relative POSIX path, a function that opens the file.
    root_names : set of str
        The names by which the root directory may appear in a longer path.
    """

    files: dict[str, FileOpener]
    root_names: set[str]


def open_source(path: Path) -> FileSource:
    """List a directory, a zip archive or a single file, without hidden files.

    Parameters
    ----------
    path : Path
        An existing path. A zip is read in place, and closes with its last opener.

    Returns
    -------
    source : FileSource
        A zip that holds one directory stands for that directory.
    """
    if path.is_dir():
        return FileSource(dict(_walk_directory(path)), {path.name, path.resolve().name})
    if path.suffix.lower() == ".zip":
        return _list_zip(path)
    return FileSource({_decode_name(path.name): partial(open, path, "rb")}, set())


def _walk_directory(
    directory: Path, prefix: str = "", ancestors: tuple[Path, ...] = ()
) -> Iterator[tuple[str, FileOpener]]:
    ancestors = (*ancestors, directory.resolve())
    for entry in list(os.scandir(directory)):
        if HIDDEN_PATTERN.match(entry.name):
            continue
        relative_path = prefix + _decode_name(entry.name)
        if entry.is_file() or not Path(entry).exists():  # A broken link is reported as damaged.
            yield relative_path, partial(open, entry.path, "rb")
        elif entry.is_dir() and Path(entry).resolve() not in ancestors:  # A link may form a cycle.
            yield from _walk_directory(Path(entry), f"{relative_path}/", ancestors)


def _decode_name(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _list_zip(path: Path) -> FileSource:
    @cache  # zipfile does not guarantee that threads can share an archive.
    def get_archive(thread_id: int) -> zipfile.ZipFile:
        return _open_zip(path)

    def open_entry(entry: zipfile.ZipInfo) -> IO[bytes]:
        return get_archive(threading.get_ident()).open(entry)

    entries = get_archive(threading.get_ident()).infolist()
    _check_entries(path, entries)
    files: dict[str, FileOpener] = {}
    for number, entry in enumerate(entries, start=1):
        name = entry.filename.replace("\\", "/")  # PowerShell writes backslashes.
        relative_path = "/".join(part for part in name.split("/") if part.strip("."))
        if name.endswith("/") or HIDDEN_PATTERN.search(relative_path):
            continue
        if relative_path in files:  # A zip may hold the same name twice.
            relative_path += f" (entry {number})"
        files[relative_path] = partial(open_entry, entry)

    prefixes = {name[: name.find("/") + 1] for name in files}
    common_prefix = prefixes.pop() if len(prefixes) == 1 else ""
    files = {name.removeprefix(common_prefix): opener for name, opener in files.items()}
    return FileSource(files, {path.stem, common_prefix.rstrip("/")} - {""})


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} has file names that are not UTF-8, and a zip does not record their code "
            f"page: {UNPACK_ADVICE}"
        ) from None
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is not a complete zip archive ({error}).") from None


def _check_entries(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    if sum(entry.file_size for entry in entries) > MAX_ZIP_GB * 10**9:
        raise ValueError(f"{path} holds over {MAX_ZIP_GB} GB: {UNPACK_ADVICE}")
    for entry in entries:
        if entry.flag_bits & ENCRYPTED_FLAG:
            raise ValueError(f"{path} is encrypted: {UNPACK_ADVICE}")
        if entry.compress_type not in COMPRESSION_METHODS:
            raise ValueError(
                f"{path} uses Deflate64 or another compression that Python lacks: {UNPACK_ADVICE}"
            )

"""Locating, verifying and downloading the archives of the sets that are not installed."""

import hashlib
import os
import re
import sys
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import platformdirs

N_RETRIES = 2
CHUNK_BYTES = 2**16
DOWNLOAD_ADVICE = "run `make data` (or `python -m facelib data`)"


@dataclass(frozen=True)
class Archive:
    """A zip archive that holds a data set.

    Attributes
    ----------
    urls : tuple of str
        The mirrors, in order of preference.
    member_pattern : str
        Matches the end of each required path, since GitHub adds a top-level directory.
    digest : str
        The SHA-256 of the required files, in order of name. GitHub's zips are not reproducible.
    """

    urls: tuple[str, ...]
    member_pattern: str
    digest: str


ARCHIVES = {
    "yaleb": Archive(
        urls=(
            "https://github.com/saikaisa/eigenface/archive/9e1d10d53a1e2fa42ed94e39ba9b48569fba20ad.zip",
            "https://github.com/Effy2014/FacialRecognition/archive/011ee15cc19dc1cfe4495becede2cf4f5c5aa72f.zip",
        ),
        member_pattern=r"CroppedYale/yaleB\d\d/yaleB\d\d_P00A[+-]\d{3}E[+-]\d\d\.pgm",
        digest="e85276e2fee6cfa2ce72cf391fd402d623b403046129f69db5ad5c23ec811fe4",
    ),
    "london": Archive(
        urls=(
            "https://github.com/debruine/webmorphR.stim/archive/fa8b78fda2d659bb74ce62fcd99c4407551d2a77.zip",
        ),
        member_pattern=r"inst/neutral_front/\d{3}_03\.jpg|data-raw/london_info\.csv",
        digest="d589119b0473893ed1d5675fac4879269a258bda14b39a1d0fa0e2f13fa25671",
    ),
    "yalea": Archive(
        urls=(
            "https://github.com/sonhl0723/yale-face-dataset-recognition/archive/49a81701fdd5247728e8356553ed6c05973c767f.zip",
        ),
        member_pattern=r"src/yalefaces/subject\d\d\.[a-z]+",
        digest="e41330a4c94f64bd7fd30de1c321ffbe4efdc3167bf59d5df31f977f431caf74",
    ),
}


def get_download_path(name: str) -> Path:
    """Return the path of a set's archive in the user's cache directory."""
    return platformdirs.user_cache_path("facelib") / f"{name}.zip"


def find_archive(name: str) -> Path | None:
    """Return the archive in the directory that FACELIB_DATA names, or else the downloaded one."""
    candidates = [get_download_path(name)]
    data_directory = os.environ.get("FACELIB_DATA")
    if data_directory:
        candidates.insert(0, Path(data_directory).expanduser() / f"{name}.zip")
    return next(filter(Path.is_file, candidates), None)


def read_archive(name: str) -> dict[str, bytes]:
    """Read and verify a set's files.

    Parameters
    ----------
    name : {"yaleb", "london", "yalea"}
        The set.

    Returns
    -------
    files : dict of str to bytes
        The content by path, in order of file name.
    """
    path = find_archive(name)
    if path is None:
        raise FileNotFoundError(
            f"The set {name} is not on this machine: {DOWNLOAD_ADVICE}, or set FACELIB_DATA to a "
            f"directory that has {name}.zip."
        )
    try:
        return _read_verified(path, ARCHIVES[name])
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: {error}. Delete it and {DOWNLOAD_ADVICE}.") from None


def fetch_archive(name: str) -> None:
    """Download a set's archive from the first mirror that works, unless a valid copy exists."""
    import pooch  # Slow to import, and only needed here.

    download_path = get_download_path(name)
    existing_path = find_archive(name)
    if existing_path:
        try:
            read_archive(name)
            return
        except ValueError:
            if existing_path != download_path:  # The user's own copy is never replaced.
                raise
            download_path.unlink(missing_ok=True)

    def download_and_verify(url: str, temporary_path: str, fetcher: object) -> None:
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=CHUNK_BYTES)
        downloader(url, temporary_path, None)
        _read_verified(Path(temporary_path), ARCHIVES[name])

    file_name = download_path.name
    error_lines = []
    for url in ARCHIVES[name].urls:
        fetcher = pooch.Pooch(
            download_path.parent, "", {file_name: None}, {file_name: url}, retry_if_failed=N_RETRIES
        )
        try:
            fetcher.fetch(file_name, downloader=download_and_verify)
            return
        except (OSError, ValueError) as error:
            error_lines.append(f"  {url}: {error}\n")
    raise OSError(
        f"Could not download {name}:\n{''.join(error_lines)}Obtain the zip another way and save it "
        f"as {download_path}, or as {file_name} in a directory that FACELIB_DATA names."
    )


def _read_verified(path: Path, archive: Archive) -> dict[str, bytes]:
    pattern = re.compile(rf"(?:^|/)({archive.member_pattern})$")
    try:
        with zipfile.ZipFile(path) as zip_file:
            matches = filter(None, map(pattern.search, zip_file.namelist()))
            entry_names = {match[1]: match.string for match in matches}
            members = sorted(entry_names, key=lambda member: PurePosixPath(member).name)
            files = {member: zip_file.read(entry_names[member]) for member in members}
    except zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError:
        raise ValueError("it is not a complete zip archive") from None
    if hashlib.sha256(b"".join(files.values())).hexdigest() != archive.digest:
        raise ValueError("its content does not match the published digest")
    return files

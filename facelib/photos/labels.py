"""Reading labels.csv."""

import posixpath
import re
import statistics
from collections.abc import Collection
from io import StringIO
from pathlib import PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize

import chardet
import pandas as pd

from facelib.photos.file_sources import FileOpener

type Labels = dict[str, dict[str, str]]  # For each path: "person", and any further columns.

# The first row that has both column names, which may follow a title, and its first delimiter.
HEADER_PATTERN = re.compile(
    r"^(?=.*\bpath\b)(?=.*\bperson\b).*?([,;\t|])", re.IGNORECASE | re.MULTILINE
)
SPREADSHEET_ERROR_PATTERN = re.compile(r"#(N/?[ADV]|[A-Z/0]+[!?])")


class LabelTable(NamedTuple):
    """The rows of labels.csv by NFC-normalised relative path, and the file's detected encoding."""

    rows: Labels
    encoding: str


def read_label_table(
    open_file: FileOpener, image_paths: Collection[str], root_names: Collection[str]
) -> LabelTable:
    """Read labels.csv as a spreadsheet or an editor saves it.

    Parameters
    ----------
    open_file : callable
        Opens the file.
    image_paths : collection of str
        The relative paths of the source's images.
    root_names : collection of str
        The names of the source's root. A path may include the root and any of its parents.

    Returns
    -------
    table : LabelTable
        Every cell is a string, and the column names are in lower case.
    """
    with open_file() as stream:
        content = stream.read()
    detection = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) + 1
    )
    encoding = detection["encoding"]
    if encoding is None:
        raise ValueError("labels.csv is not a text file: save it as CSV.")
    table = _parse_table(content.decode(encoding))
    table["person"] = _merge_spellings(table.person)

    known_paths = {normalize("NFC", path) for path in image_paths}
    known_roots = {normalize("NFC", name) for name in root_names}
    rows: Labels = {}
    for row in table[table.path != ""].to_dict("records"):
        path = _make_relative(row.pop("path"), known_paths, known_roots)
        if rows.setdefault(path, row) != row:
            raise ValueError(f"labels.csv has two different rows for {path}.")
    return LabelTable(rows, encoding)


def _parse_table(text: str) -> pd.DataFrame:
    text = "\n".join(text.splitlines())
    text = normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))
    header = HEADER_PATTERN.search(text)
    if header is None:
        raise ValueError("labels.csv needs a header row with the columns path and person.")
    try:
        cells = pd.read_csv(
            StringIO(text),
            sep=header[1],
            skiprows=text.count("\n", 0, header.start()),
            header=None,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"labels.csv is not a valid table: {error}") from None
    cells = cells.map(str.strip)
    column_names = cells.iloc[0].str.lower()
    table = cells[1:].set_axis(column_names, axis=1).drop(columns="", errors="ignore")
    if table.columns.has_duplicates or not {"path", "person"} <= set(table):
        raise ValueError(
            "labels.csv needs the columns path and person, and no column twice; "
            f"got {table.columns.tolist()}."
        )
    return table


def _merge_spellings(names: pd.Series) -> pd.Series:
    """Give names that differ only in case or spacing their commonest spelling."""
    names = names.mask(names.str.fullmatch(SPREADSHEET_ERROR_PATTERN), "")
    # Not casefold, which equates distinct names such as Weiß and Weiss.
    keys = names.map(lambda name: " ".join(name.lower().split()))
    return names.groupby(keys).transform(lambda spellings: statistics.mode(spellings))


def _make_relative(path: str, known_paths: set[str], root_names: set[str]) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    parts = path.split("/")
    suffixes = [
        "/".join(parts[index + 1 :]) for index, part in enumerate(parts) if part in root_names
    ]
    for candidate in [path, *suffixes]:
        if candidate in known_paths:
            return candidate
    if PureWindowsPath(path).anchor and not suffixes:
        raise ValueError(
            f"labels.csv has the path {path}, which is outside its directory. "
            "Paths must be relative to the directory that holds labels.csv."
        )
    return path

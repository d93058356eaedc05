import csv
import re
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelib.data import load_faces

TABLE = "path,person,gender\n1.png,007,female\nmore/é.png,José,male\n3.png,NA,\n"
TABLE_VARIANTS = {
    "plain": TABLE.encode(),
    "Excel UTF-8": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel French locale": TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "tab-separated UTF-16": TABLE.replace(",", "\t").encode("utf-16"),
    "CR line endings": TABLE.replace("\n", "\r").encode(),
    "NFD": TABLE.replace("é", "e\u0301").encode(),
    "Windows paths": TABLE.replace("more/", ".\\more\\").encode(),
    "spaces and capitals": (
        TABLE.replace(",", ", ").replace("path", "Path").replace("gender", "GENDER").encode()
    ),
    "no-break spaces": TABLE.replace(",", ",\N{NO-BREAK SPACE}").encode(),
    "title and empty cells": (
        "Class photos,,,,\n,,,,\n" + TABLE.replace("\n", ",,\n,,,,\n")
    ).encode(),
    "sep= line": ("sep=;\n" + TABLE.replace(",", ";")).encode(),
}


@pytest.fixture(scope="module")
def photos(get_face):
    """The images that TABLE lists."""
    return {"1.png": get_face(0), "more/é.png": get_face(1), "3.png": get_face(2)}


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_spreadsheet_export_variants_give_same_labels(variant, photos, write_directory):
    faces = load_faces(write_directory(photos | {"labels.csv": TABLE_VARIANTS[variant]}))
    assert faces.people.tolist() == ["007", "José", "NA"]
    assert faces.notes.empty
    assert faces.meta.to_dict("list") == {"path": list(photos), "gender": ["female", "male", ""]}


@given(
    name=st.text("aZ07 ,;\t|\"'=.李", min_size=1).map(str.strip).filter(bool),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_subject_name_round_trips_through_csv(name, delimiter, quoting, get_face, write_directory):
    buffer = StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, quoting=quoting)
    writer.writerows([["person", "path"], [name, "1.png"], ["other", "2.png"]])
    files = {"1.png": get_face(0), "2.png": get_face(1), "labels.csv": buffer.getvalue().encode()}
    assert set(load_faces(write_directory(files)).people) == {name, "other"}


def test_unmatched_rows_and_images_get_notes(photos, get_face, write_directory):
    table = TABLE + "missing.png,ada,\n4.png,,\n"
    extra_files = {"4.png": get_face(3), "5.png": get_face(4), "labels.csv": table.encode()}
    notes = load_faces(write_directory(photos | extra_files)).notes
    actual = dict(zip(notes.path, notes.note, strict=True))
    expected = {
        "missing.png": "in labels.csv, but there is no such photo",
        "4.png": "no person in labels.csv",
        "5.png": "no person in labels.csv",
    }
    assert actual == expected


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("", "needs a header row"),
        ("file,name\n1.png,ada\n", "needs a header row"),
        ("path,person,person\n1.png,ada,alan\n", "no column twice"),
        ("path,person\n1.png,Lovelace, Ada\n", "Expected 2 fields in line 2"),
        ("path,person\n1.png,ada\n1.png,alan\n", "two different rows for 1.png"),
        ('path,person\n1.png,"ada\n3.png,alan\n', "inside string"),
    ],
)
def test_invalid_table_raises_with_reason(table, reason, photos, write_directory):
    with pytest.raises(ValueError, match=f"labels.csv.*{reason}"):
        load_faces(write_directory(photos | {"labels.csv": table.encode()}))


def test_spellings_are_merged_and_spreadsheet_errors_are_excluded(get_face, write_directory):
    names = ["ada  lovelace", "Ada Lovelace", "Ada Lovelace", "#1", "#N/A", "#REF!"]
    rows = [f"{index}.png,{name}\n" for index, name in enumerate(names)]
    table = "path,person\n" + "".join(rows)
    files = {f"{index}.png": get_face(index) for index in range(len(names))}
    faces = load_faces(write_directory(files | {"labels.csv": table.encode()}))
    assert faces.people.tolist() == ["#1"] + ["Ada Lovelace"] * 3
    assert faces.notes.path.tolist() == ["4.png", "5.png"]
    assert "Subjects: '#1', 'Ada Lovelace'." in faces.summary


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łukasz Wałęsa", "Małgorzata Żółć", "Paweł Dąbrowski"]),
        ("cp1251", ["Ада Лавлейс", "Алан Тьюринг", "Иван Петров"]),
        ("cp1252", ["Sæþór Guðmundsson", "Þóra Jónsdóttir", "Björn Ólafsson"]),
        ("utf-8", ["Łukasz", "Иван", "李雷"]),
    ],
)
def test_labels_in_legacy_encoding_are_decoded_and_encoding_is_named(
    encoding, names, photos, write_directory
):
    rows = [f"{index}.png,{name}\r\n" for index, name in enumerate(names)]
    files = {f"{index}.png": image for index, image in enumerate(photos.values())}
    content = ("path,person\r\n" + "".join(rows)).encode(encoding)
    faces = load_faces(write_directory(files | {"labels.csv": content}))
    assert sorted(faces.people) == sorted(names)
    named_encoding = re.search(r"labels.csv was read as (\S+)\.", faces.summary)[1]
    assert content.decode(named_encoding) == content.decode(encoding)


@pytest.mark.parametrize("prefix", ["{root}/", "{root.name}/", "C:\\Users\\ada\\{root.name}\\"])
def test_label_paths_may_include_root_directory(prefix, photos, write_directory):
    root = write_directory(photos)
    rows = [f"{prefix.format(root=root)}{path},{index}\n" for index, path in enumerate(photos)]
    (root / "labels.csv").write_text("path,person\n" + "".join(rows), encoding="utf-8")
    faces = load_faces(root)
    assert faces.meta.path.tolist() == list(photos)
    assert faces.notes.empty


def test_label_path_outside_root_raises(photos, write_directory):
    with pytest.raises(ValueError, match="/elsewhere/1.png.*must be relative"):
        load_faces(write_directory(photos | {"labels.csv": b"path,person\n/elsewhere/1.png,ada\n"}))


def test_names_that_differ_beyond_case_stay_distinct(photos, write_directory):
    table = "path,person\n1.png,Weiß\nmore/é.png,Weiss\n3.png,weiss\n"
    faces = load_faces(write_directory(photos | {"labels.csv": table.encode()}))
    assert len(set(faces.people)) == 2
    assert faces.people.tolist().count("Weiß") == 1

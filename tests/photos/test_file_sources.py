import zipfile

import pytest

from facelib.data import load_faces
from facelib.photos import file_sources

CENTRAL_HEADER_SIGNATURE = b"PK\1\2"
FLAGS_OFFSET = 8
COMPRESSION_OFFSET = 10


def test_hidden_and_non_image_files_are_ignored(minimal_gallery, get_face, write_directory):
    ignored_files = {
        ".DS_Store": b"\0\0\0\1Bud1",
        "a/._1.png": b"\0\5\x16\7",
        "a/Thumbs.db": b"\xd0\xcf\x11\xe0",
        "a/notes.txt": b"BMW driver, met in May",  # Starts with BMP's signature.
        "a/more notes": b"P1 is the first person",  # Starts with PBM's signature.
        "a/live.MOV": b"\0\0\0\x14ftypqt  ",
        "a/.ipynb_checkpoints/1-checkpoint.png": get_face(5),
        "__MACOSX/a/1.png": b"",
    }
    root = write_directory(minimal_gallery | ignored_files)
    (root / "empty").mkdir()
    (root / "b/cycle").symlink_to(root)
    actual = load_faces(root)
    expected = load_faces(write_directory(minimal_gallery))
    assert actual.digest == expected.digest
    assert actual.notes.empty


@pytest.mark.parametrize("prefix", ["", "photos/", "./", "../", "/", "photos\\"])
@pytest.mark.parametrize("has_label_table", [False, True])
def test_zip_loads_like_directory(
    prefix, has_label_table, minimal_gallery, get_face, write_directory, write_zip
):
    files = minimal_gallery
    if has_label_table:
        table = "path,person,gender\n1.png,007,female\nmore/é.png,José,male\n3.png,NA,\n"
        files = {"1.png": get_face(0), "more/é.png": get_face(1), "3.png": get_face(2)}
        files["labels.csv"] = table.encode()
    entries = {prefix + path: content for path, content in files.items()}
    entries |= {"__MACOSX/photos/._1.png": b"\0\5", ".DS_Store": b"", f"{prefix}empty/": b""}
    actual = load_faces(write_zip(entries))
    expected = load_faces(write_directory(files))
    assert actual.digest == expected.digest
    assert actual.notes.empty


@pytest.mark.parametrize("compression", ["STORED", "DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_zip_loads_with_every_supported_compression(
    compression, minimal_gallery, write_directory, write_zip
):
    actual = load_faces(write_zip(minimal_gallery, getattr(zipfile, f"ZIP_{compression}")))
    expected = load_faces(write_directory(minimal_gallery))
    assert actual.digest == expected.digest


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_large_zip_loads_completely(compression, get_face, encode_image, tmp_path):
    zip_path = tmp_path / "orl.zip"
    with zipfile.ZipFile(zip_path, "w", compression) as archive:
        for index in range(400):
            subject, shot = divmod(index, 10)
            entry = zipfile.ZipInfo(f"{index}.jpg")
            entry.extra = b"\xfe\xca\0\0"  # Info-ZIP writes extra fields, which a reader must skip.
            archive.writestr(entry, encode_image(get_face(subject, shot), "JPEG"), compression)
    assert len(load_faces(zip_path, crop=False)) == 400


def test_zip_entries_with_same_name_all_load(minimal_gallery, get_face, write_zip):
    path = write_zip(minimal_gallery | {"a/X.png": get_face(2), "a\\1.png": get_face(3)})
    path.write_bytes(path.read_bytes().replace(b"a/X.png", b"a/1.png"))
    assert load_faces(path).people.tolist() == ["a", "a", "a", "b"]


@pytest.mark.parametrize(
    ("offset", "value", "reason"),
    [(FLAGS_OFFSET, 1, "encrypted"), (COMPRESSION_OFFSET, 9, "Deflate64")],
)
def test_unsupported_zip_raises_despite_skip_damaged(
    offset, value, reason, minimal_gallery, write_zip
):
    path = write_zip(minimal_gallery)
    content = bytearray(path.read_bytes())
    content[content.rindex(CENTRAL_HEADER_SIGNATURE) + offset] = value
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"{reason}.*unpack it"):
        load_faces(path, skip_damaged=True)


def test_oversized_zip_raises_before_decompression(minimal_gallery, write_zip, monkeypatch):
    path = write_zip(minimal_gallery)
    monkeypatch.setattr(file_sources, "MAX_ZIP_GB", 1e-6)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(ValueError, match="holds over .* GB"):
        load_faces(path)


def test_corrupt_zip_entry_is_reported_as_damaged(minimal_gallery, write_zip):
    path = write_zip(minimal_gallery)
    content = path.read_bytes()
    path.write_bytes(content[:200] + bytes(50) + content[250:])
    with pytest.raises(ValueError, match="a/1.png: damaged"):
        load_faces(path)


def test_truncated_zip_raises(minimal_gallery, write_zip):
    path = write_zip(minimal_gallery)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="not a complete zip"):
        load_faces(path)


@pytest.fixture
def write_zip_with_raw_name(get_face, write_zip):
    """Write a gallery whose first subject has these bytes as its name, without the UTF-8 flag."""

    def write_gallery(encoded_name):
        placeholder = "X" * len(encoded_name)
        path = write_zip({f"{placeholder}/1.png": get_face(0), "Zed/1.png": get_face(1)})
        path.write_bytes(path.read_bytes().replace(f"{placeholder}/".encode(), encoded_name + b"/"))
        return path

    return write_gallery


def test_zip_names_are_read_as_utf8_without_flag(write_zip_with_raw_name):
    path = write_zip_with_raw_name("José".encode())
    assert load_faces(path).people.tolist() == ["José", "Zed"]


@pytest.mark.parametrize(("name", "encoding"), [("Иван", "cp866"), ("José", "cp850")])
def test_zip_with_names_in_a_code_page_raises(name, encoding, write_zip_with_raw_name):
    path = write_zip_with_raw_name(name.encode(encoding))
    with pytest.raises(ValueError, match="not UTF-8.*unpack it"):
        load_faces(path)

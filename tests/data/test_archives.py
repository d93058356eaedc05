"""Downloading and verifying archives, against a loopback server that each test starts."""

import hashlib
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from types import SimpleNamespace

import pytest

from facelib.data import archives, download_set, is_available, load_faces

PGM_CONTENT = b"P5\n168 192\n255\n" + bytes(range(168)) * 192
N_ATTEMPTS = 3  # For each mirror.


def make_yaleb_zip(pgm_content):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("top/CroppedYale/yaleB01/yaleB01_P00A+005E-10.pgm", pgm_content)
        archive.writestr("top/CroppedYale/yaleB01/yaleB01_P00A+005E+10.pgm.bad", b"ignored")
        archive.writestr("top/CroppedYale/yaleB01/yaleB01_P00_Ambient.pgm", b"ignored")
    return buffer.getvalue()


VALID_ZIP = make_yaleb_zip(PGM_CONTENT)
ALTERED_ZIP = make_yaleb_zip(PGM_CONTENT[::-1])
RESPONSE_BODIES = {
    "/valid": VALID_ZIP,
    "/no-length": VALID_ZIP,
    "/truncated": VALID_ZIP,
    "/truncated-once": VALID_ZIP,
    "/altered": ALTERED_ZIP,
    "/html": b"<html>",
}


class MirrorHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        if self.path not in RESPONSE_BODIES:
            self.send_error(404)
            return
        body = RESPONSE_BODIES[self.path]
        self.send_response(200)
        if self.path != "/no-length":
            self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.path == "/truncated" or self.server.requested_paths == ["/truncated-once"]:
            body = body[:1000]
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("FACELIB_DATA", raising=False)
    monkeypatch.setattr(archives.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "facelib"


@pytest.fixture
def set_mirrors(cache_directory, monkeypatch):
    """Set Yale B's mirrors to paths on a loopback server, and return that server's request log."""
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), MirrorHandler) as server:
        server.requested_paths = []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()

        def patch_urls(*paths):
            urls = tuple(f"http://127.0.0.1:{server.server_port}{path}" for path in paths)
            digest = hashlib.sha256(PGM_CONTENT).hexdigest()
            archive = replace(archives.ARCHIVES["yaleb"], urls=urls, digest=digest)
            monkeypatch.setitem(archives.ARCHIVES, "yaleb", archive)
            return server.requested_paths

        yield patch_urls
        server.shutdown()


def test_download_retries_after_dropped_connection(set_mirrors):
    requested_paths = set_mirrors("/truncated-once")
    download_set("yaleb")
    assert requested_paths == ["/truncated-once"] * 2
    assert is_available("yaleb")


def test_load_faces_never_downloads(set_mirrors):
    requested_paths = set_mirrors("/valid")
    with pytest.raises(FileNotFoundError, match="make data.*python -m facelib data"):
        load_faces("yaleb")
    assert not is_available("yaleb")
    assert requested_paths == []


def test_mirrors_are_tried_in_order_and_valid_archive_is_reused(set_mirrors, cache_directory):
    failing_paths = ["/missing", "/truncated", "/altered"]
    requested_paths = set_mirrors(*failing_paths, "/valid", "/unused")
    download_set("yaleb")
    download_set("yaleb")
    expected_failures = [path for path in failing_paths for _ in range(N_ATTEMPTS)]
    assert requested_paths == [*expected_failures, "/valid"]
    assert list(cache_directory.iterdir()) == [cache_directory / "yaleb.zip"]
    assert is_available("yaleb")
    assert len(load_faces("yaleb")) == 1


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/missing", "404"),
        ("/truncated", "Incomplete"),
        ("/altered", "digest"),
        ("/html", "not a complete zip"),
    ],
)
def test_failed_download_gives_reason_and_remedy_and_leaves_no_file(
    set_mirrors, cache_directory, path, reason
):
    set_mirrors(path)
    with pytest.raises(OSError, match=f"(?s){reason}.*FACELIB_DATA") as error:
        download_set("yaleb")
    assert str(cache_directory / "yaleb.zip") in str(error.value)
    assert list(cache_directory.iterdir()) == []


def test_corrupt_cached_archive_raises_until_downloaded_again(set_mirrors, cache_directory):
    set_mirrors("/valid")
    cache_directory.mkdir()
    (cache_directory / "yaleb.zip").write_bytes(VALID_ZIP[:5000] + b"x" * 9 + VALID_ZIP[5009:])
    with pytest.raises(ValueError, match="make data"):
        load_faces("yaleb")
    download_set("yaleb")
    assert len(load_faces("yaleb")) == 1


def test_facelib_data_archive_takes_precedence_and_is_never_replaced(
    set_mirrors, tmp_path, monkeypatch
):
    requested_paths = set_mirrors("/valid")
    monkeypatch.setenv("FACELIB_DATA", str(tmp_path))
    user_archive = tmp_path / "yaleb.zip"
    user_archive.write_bytes(VALID_ZIP)
    download_set("yaleb")
    assert len(load_faces("yaleb")) == 1

    user_archive.write_bytes(ALTERED_ZIP)
    with pytest.raises(ValueError, match="digest"):
        download_set("yaleb")
    assert user_archive.read_bytes() == ALTERED_ZIP
    assert requested_paths == []


def test_concurrent_downloads_leave_one_complete_file(set_mirrors, cache_directory):
    set_mirrors("/valid")
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(download_set, ["yaleb"] * 4))
    actual = [path.read_bytes() for path in cache_directory.iterdir()]
    assert actual == [VALID_ZIP]


def test_progress_bar_counts_bytes_without_content_length(set_mirrors, monkeypatch, capsys):
    set_mirrors("/no-length")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    download_set("yaleb")
    assert "B/s" in capsys.readouterr().err
    assert is_available("yaleb")

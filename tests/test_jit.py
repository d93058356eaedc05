import os
import subprocess
import sys

FIT_SOM = """
import facelib

print(facelib.SOM((1, 1)).fit([[2.0]]).weights_)
"""
DISABLE_CACHE_DIRECTORIES = """
from numba.core.caching import CacheImpl

CacheImpl._locator_classes = []
"""
EXHAUST_QUOTA = """
import errno
from numba.core.caching import IndexDataCacheFile

def raise_quota_error(*arguments):
    raise OSError(errno.EDQUOT, "Disk quota exceeded")

IndexDataCacheFile._open_for_write = raise_quota_error
"""
EXPECTED_OUTPUT = "[[2.]]\n"
TRUNCATED_BYTES = 20


def run_script(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_jit_cached_rebuilds_corrupt_cache(tmp_path):
    assert run_script(FIT_SOM, NUMBA_CACHE_DIR=str(tmp_path)) == EXPECTED_OUTPUT
    for pattern in ("*.nbi", "*.nbc"):  # Numba's index files, then its machine code.
        cache_files = list(tmp_path.rglob(pattern))
        assert cache_files
        for path in cache_files:
            assert path.stat().st_size > TRUNCATED_BYTES
            os.truncate(path, TRUNCATED_BYTES)

        assert run_script(FIT_SOM, NUMBA_CACHE_DIR=str(tmp_path)) == EXPECTED_OUTPUT
        rebuilt_sizes = [path.stat().st_size for path in tmp_path.rglob("*.nb?")]
        assert min(rebuilt_sizes) > TRUNCATED_BYTES


def test_jit_cached_runs_without_writable_cache_directory():
    assert run_script(DISABLE_CACHE_DIRECTORIES + FIT_SOM) == EXPECTED_OUTPUT


def test_jit_cached_runs_when_cache_write_fails(tmp_path):
    assert run_script(EXHAUST_QUOTA + FIT_SOM, NUMBA_CACHE_DIR=str(tmp_path)) == EXPECTED_OUTPUT
    assert list(tmp_path.rglob("*.nb?")) == []

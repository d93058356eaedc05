import json
import os
import subprocess
import sys
import threading

import sklearn
from joblib import parallel_config

from facelib import NearestImage
from facelib._paths import REPOSITORY_ROOT
from facelib.study import evaluate, random_splits, sweep

PRINT_OPENMP_THREAD_COUNTS = """
import json

from threadpoolctl import threadpool_info

from facelib.study import sweep


def get_thread_counts(_):
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "openmp"]
    return sorted({pool["num_threads"] for pool in pools})


caller_counts = get_thread_counts(None)
worker_counts = sweep(get_thread_counts, range(4))
print(json.dumps({"caller": caller_counts, "workers": worker_counts}))
"""


def test_sweep_workers_inherit_scikit_learn_config():
    def get_working_memory(_):
        return sklearn.get_config()["working_memory"]

    with sklearn.config_context(working_memory=7):
        assert sweep(get_working_memory, range(4)) == [7] * 4


def test_sweep_workers_have_one_openmp_thread():
    # OpenMP reads its default at start-up, and `make test` sets that to 1 in this process.
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", PRINT_OPENMP_THREAD_COUNTS]
    output = subprocess.check_output(command, cwd=REPOSITORY_ROOT, env=environment)
    thread_counts = json.loads(output)
    assert thread_counts["caller"] == [2]
    assert thread_counts["workers"] == [[1]] * 4


def test_nested_sweep_starts_no_threads():
    def run_nested_sweep(_):
        inner_threads = sweep(lambda _: threading.current_thread(), range(3))
        return threading.current_thread(), inner_threads

    for outer_thread, inner_threads in sweep(run_nested_sweep, range(4)):
        assert outer_thread is not threading.current_thread()
        assert inner_threads == [outer_thread] * 3


def test_sweep_runs_in_calling_process_under_joblib_process_backend():
    processed_items = []  # A worker process would append to its own copy.
    with parallel_config(backend="loky", n_jobs=2):
        sweep(lambda item: processed_items.append(item), range(4))
    assert sorted(processed_items) == [0, 1, 2, 3]


def test_evaluate_runs_in_calling_process_under_joblib_process_backend(orl_subset):
    gallery_sizes = []  # A worker process would append to its own copy.

    def record_gallery_size(model, images, labels):
        gallery_sizes.append(len(images))
        return {}

    models = {"pixels": NearestImage()}
    splits = random_splits(orl_subset.people, 2)
    expected = evaluate(models, orl_subset, splits)
    with parallel_config(backend="loky", n_jobs=2):
        actual = evaluate(models, orl_subset, splits, measure=record_gallery_size)
    assert gallery_sizes == [30, 30]
    assert actual.equals(expected)

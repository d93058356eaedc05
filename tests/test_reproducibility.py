"""Scores do not depend on CPU instructions, thread count, locale or hash seed."""

import os
import subprocess
import sys

from numpy._core._multiarray_umath import __cpu_dispatch__

PRINT_SCORE_DIGESTS = """
import hashlib

from facelib import RECOGNIZERS, load_faces, recognizer
from facelib.study import relight

faces = load_faces("orl")[:80]
faces.images[::3] = relight(faces.images[::3], 95, 0)  # Flat shadows amplify rounding errors.
for name in RECOGNIZERS:
    model = recognizer(name, lighting="tan-triggs", random_state=0)
    model.fit(faces.images[::2], faces.people[::2])
    scores = model.decision_function(faces.images[1::2])
    rounded_scores = scores.round(6) + 0  # Adding 0 turns -0.0 into 0.0.
    print(name, hashlib.sha256(rounded_scores.tobytes()).hexdigest())
"""


def start_script(script, environment):
    command = [sys.executable, "-c", script]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_scores_are_identical_on_baseline_cpu(tmp_path):
    baseline_environment = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(tmp_path),
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "OPENBLAS_NUM_THREADS": "2" if os.environ.get("OPENBLAS_NUM_THREADS") == "1" else "1",
        "LC_ALL": "C",
        "PYTHONHASHSEED": "7",
    }
    native_process = start_script(PRINT_SCORE_DIGESTS, os.environ)
    baseline_process = start_script(PRINT_SCORE_DIGESTS, baseline_environment)
    expected, _ = native_process.communicate()
    actual, _ = baseline_process.communicate()
    assert len(expected.splitlines()) == 10
    assert actual == expected

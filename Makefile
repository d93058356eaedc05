# docs/running.md describes each target. PYTHON builds the environments; ARGS goes to the command.
PYTHON ?= python3

# Taken as typed, and handed over in the environment: a directory's name may hold $, quotes or spaces.
override DATA := $(value DATA)
export DATA

# Kernels start in other directories, and must import this checkout.
export PYTHONPATH := $(CURDIR)

# An active conda environment is used only if it has what environment.yml installs.
OUR_CONDA := $(shell cd "$${CONDA_PREFIX:-/nonexistent}" 2>/dev/null && \
	ls -d lib/python*/site-packages/facelib-*.dist-info >/dev/null 2>&1 && \
	ls -d lib/python*/site-packages/nbval-*.dist-info 2>/dev/null)
RUN := $(if $(OUR_CONDA),"$$CONDA_PREFIX/bin/python",.venv/bin/python)

CHECK_PYTHON = $(PYTHON) -c 'import sys; (3, 14) <= sys.version_info < (3, 16) or \
	sys.exit("The pins need Python 3.14 or 3.15: try make PYTHON=python3.14, or environment.yml")'
# Two makes at once must not both install into one environment.
LOCKED = $(PYTHON) -c 'import fcntl, os, sys; lock = os.open(".make.lock", os.O_WRONLY | os.O_CREAT); \
	fcntl.flock(lock, fcntl.LOCK_EX); os.set_inheritable(lock, True); \
	os.execvp(sys.argv[1], sys.argv[1:])'

.PHONY: reproduce test lab data report bench setup

reproduce: setup
	@$(RUN) -m facelib reproduce $${DATA:+--data="$$DATA"} $(ARGS)

lab data report: setup
	@$(RUN) -m facelib $@ $(ARGS)

# One pytest process for each core. The notebooks take longest, so they start first.
test: setup
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	@mkdir -p build
	env -u MPLBACKEND -u JPY_SESSION_NAME IPYTHONDIR="$$PWD/build/ipython" \
		OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 \
		$(RUN) -m pytest -q -n auto --dist loadfile --no-loadscope-reorder \
		-p tests.nbval_plugin --nbval --nbval-current-env notebooks/*.ipynb tests

bench:
	@$(LOCKED) $(MAKE) -s .venv-bench/ready
	.venv-bench/bin/python -m benchmarks $(ARGS)

setup:
ifeq ($(OUR_CONDA),)
	@$(LOCKED) $(MAKE) -s .venv/ready
endif

.venv/ready: requirements.txt pyproject.toml
	$(CHECK_PYTHON)
	echo "Setting up .venv, which takes a minute or two"
	$(PYTHON) -m venv --clear .venv
	.venv/bin/python -m pip install -q --disable-pip-version-check -r requirements.txt -e .
	touch $@

.venv-bench/ready: requirements.txt pyproject.toml $(wildcard benchmarks/requirements*.txt)
	$(CHECK_PYTHON)
	echo "Setting up .venv-bench, which takes a minute or two"
	$(PYTHON) -m venv --clear .venv-bench
	.venv-bench/bin/python -m pip install -q --disable-pip-version-check \
		--no-warn-conflicts -c requirements.txt -e . -r benchmarks/requirements.txt
	.venv-bench/bin/python -m pip install -q --disable-pip-version-check \
		--no-deps -r benchmarks/requirements-nodeps.txt
	touch $@

# Each target makes the virtual environment that it needs.
PYTHON ?= python3

.PHONY: train test test-quick lint test-integrations test-examples test-ray test-install test-git
.PHONY: compile test-bounds test-lowest test-newest stress bench

train: .venv-train/ready
	.venv-train/bin/icegames train ice_dice --algorithm td
	.venv-train/bin/icegames train glacier_collapse --algorithm td

# Fills the cache of kernels, which makes a first run of the tests minutes shorter.
compile: compile-ice_dice compile-glacier_collapse
compile-%: .venv/ready
	.venv/bin/icegames compile $*

# The files go in the order that tests/conftest.py gives them.
test: .venv/ready
	.venv/bin/pytest -n auto --dist loadfile --no-loadscope-reorder --durations 20

test-quick: .venv/ready
	.venv/bin/pytest -n auto --dist loadfile -m "not slow"

# mypy cannot follow the mapping of top-level folders into a package, so it gets links.
lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	mkdir -p build/typing/icegames
	for part in envs agents configs scripts; do ln -sfn ../../../$$part build/typing/icegames/$$part; done
	.venv/bin/mypy --strict -p icegames
	cd build/typing && ../../.venv/bin/lint-imports --config ../../pyproject.toml --no-cache

test-integrations: test-ray test-examples

test-examples: .venv-examples/ready
	.venv-examples/bin/python -P -m pytest --durations 5 tests/integrations --ignore-glob '*/test_ray*'

test-ray: .venv-ray/ready
	.venv-ray/bin/python -P -m pytest --durations 5 tests/integrations/test_ray*.py

test-install:
	bash tests/install/run light wheel

test-git:
	bash tests/install/run git

# The rules and the observations again, with every array index checked, and compiled for a
# processor without wide vector instructions. In one process, since each would compile the checked
# kernels for itself. Optimising them fully takes minutes.
test-bounds: export NUMBA_CACHE_DIR = $(CURDIR)/.venv/checked-kernels
test-bounds: .venv/ready
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 NUMBA_CPU_NAME=generic .venv/bin/pytest \
		tests/envs/core tests/envs/ice_dice tests/envs/glacier \
		tests/envs/adapters/test_batch.py tests/envs/test_observations.py \
		--ignore tests/envs/ice_dice/test_boards.py --ignore tests/envs/glacier/test_cracks.py

test-lowest: .venv-lowest/ready
	.venv-lowest/bin/pytest -n auto --dist loadfile

# A quick subset on the newest Python that we claim, which compiles the kernels anew. It needs
# micromamba. It takes the light install, since torch's default build takes gigabytes.
test-newest: .venv-newest/ready
	rm -rf without-torch/build
	.venv-newest/bin/python -m pip install --quiet --no-compile ./without-torch \
		hypothesis pytest pytest-timeout
	.venv-newest/bin/python -P -m pytest -m "not slow" tests/envs/common tests/envs/test_playthroughs.py \
		tests/envs/test_bad_input.py tests/envs/adapters/test_subclasses.py \
		tests/agents/gym/test_contract.py
	.venv-newest/bin/icegames evaluate ice_dice walker random --games 200 --workers 2

stress: .venv/ready
	.venv/bin/python tests/stress.py --games 900000
	NUMBA_BOUNDSCHECK=1 .venv/bin/python tests/stress.py --games 100000 --seed 1

bench: .venv-bench/ready
	.venv-bench/bin/icegames bench

.venv/ready: WHAT = -e ".[dev]"
.venv-train/ready: WHAT = -e "./without-torch[plots]"
.venv-bench/ready: WHAT = -e ".[bench]"
.venv-examples/ready: WHAT = -e . moviepy "minari[create,hdf5]" tianshou torchrl \
	ipykernel nbclient mctx optax trl "transformers[serving]"
.venv-ray/ready: WHAT = -e ".[ray]" "ray[rllib]"
.venv-lowest/ready: WHAT = -e ".[dev]" $(shell $(PYTHON) tests/lowest_versions.py)

# These lie on top of .venv and hold only what differs, so torch is not installed again.
# They are two because RLlib pins an older Gymnasium.
SITE = -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
.venv-examples/ready .venv-ray/ready: %/ready: .venv/ready
	.venv/bin/python -m venv --clear --without-pip $*
	.venv/bin/python $(SITE) > "$$($*/bin/python $(SITE))/dev.pth"
	$*/bin/python -m pip install --quiet -c constraints.txt $(WHAT)
	touch $@

.venv-newest/ready: pyproject.toml
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix ./$(@D) --override-channels --channel conda-forge python=3.14 pip
	touch $@

%/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet -c constraints.txt $(WHAT)
	touch $@

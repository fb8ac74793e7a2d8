# Each target makes the virtual environment that it needs.
PYTHON ?= python3

.PHONY: train test lint test-integrations test-wheel test-git test-bounds test-lowest stress bench

train: .venv-train/ready
	.venv-train/bin/icegames train ice_dice
	.venv-train/bin/icegames train glacier_collapse

test: .venv/ready
	.venv/bin/pytest -n auto --dist loadfile

# mypy cannot follow the mapping of top-level folders into a package, so it gets links.
lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	mkdir -p build/typing/icegames
	for part in envs agents configs scripts; do ln -sfn ../../../$$part build/typing/icegames/$$part; done
	.venv/bin/mypy --strict -p icegames
	cd build/typing && ../../.venv/bin/lint-imports --config ../../pyproject.toml --no-cache

test-integrations:
	bash tests/integrations/run

test-wheel:
	bash tests/install/run wheel

test-git:
	bash tests/install/run git

# The rules and the observations again, with every array index checked.
test-bounds: .venv/ready
	NUMBA_BOUNDSCHECK=1 .venv/bin/pytest -n auto tests/envs/*/test_*_rules.py tests/envs/*/test_*_reference.py \
		tests/envs/core/test_odds.py tests/envs/adapters/test_batch.py tests/envs/test_observations.py

test-lowest: .venv-lowest/ready
	.venv-lowest/bin/pytest -n auto --dist loadfile

stress: .venv/ready
	.venv/bin/python tests/stress.py --games 900000
	NUMBA_BOUNDSCHECK=1 .venv/bin/python tests/stress.py --games 100000 --seed 1

bench: .venv-bench/ready
	.venv-bench/bin/icegames bench

.venv/ready: WHAT = -e ".[dev]"
.venv-train/ready: WHAT = -e .
.venv-bench/ready: WHAT = -e ".[bench]"
.venv-integrations/ready: WHAT = -e . pytest pytest-timeout moviepy "minari[create,hdf5]" tianshou torchrl
.venv-ray/ready: WHAT = -e ".[ray]" pytest pytest-timeout "ray[rllib]"
.venv-lowest/ready: WHAT = -e ".[dev]" $(shell $(PYTHON) tests/lowest_versions.py)

%/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet -c constraints.txt $(WHAT)
	touch $@

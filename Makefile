# Every goal installs what it lacks first. The build itself is CMake's `release` preset.

DIGIT ?= 3
DIGITS := apps/examples/digits
FUZZ_SECONDS ?= 600
GPU_CHECK := tests/plugins/backends/cuda/check
PACKING_PYTHON := cmake/set-up-python.sh cmake/packing/requirements.txt
PYTHON ?= python3

.PHONY: all demo test lint parity parity-all bench bench-models clean configure with-python with-tests
.PHONY: gpu-check gpu-bundle gpu-parts
.PHONY: faults soak fuzz sanitize sanitize-threads
.PHONY: packages check-packages check-built-packages check-bare-root
.NOTPARALLEL:

# A release build, with the command at build/bin/keyrail.
all: configure
	cmake --build build

# Reads a handwritten digit, with logging on. `make demo DIGIT=7` picks another.
# It reads ccache but does not fill it, which would add a tenth to the first build.
demo: configure
	CCACHE_READONLY=1 CCACHE_READONLY_DIRECT=1 cmake --build build --target demo_parts
	@$(DIGITS)/demo.sh build/bin/keyrail '$(DIGIT)'

test: with-tests
	ctest --test-dir build --output-on-failure --no-tests=error --parallel "$$(nproc)"

# Fault injection in full, of which `make test` runs a sample.
faults: with-tests
	build/tests/bin/test_device_faults --no-skip
	build/tests/bin/test_host_memory_faults --no-skip

# Ten million small calls and ten thousand model loads, from C++ and then from Python.
soak: with-tests
	build/tests/bin/soak 10000000 10000
	PYTHONPATH=build/python "$$(cmake/set-up-python.sh)" tests/soak/soak.py 10000000 10000

# The suites under AddressSanitizer and UndefinedBehaviorSanitizer, and the concurrent ones under
# ThreadSanitizer. `make sanitize CTEST_ARGS='-R core'` runs a part.
sanitize sanitize-threads:
	@cmake/install-dependencies.sh build python test sanitize
	python="$$(cmake/set-up-python.sh)" && cmake --preset $@ -DKEYRAIL_PYTHON="$$python"
	cmake --build --preset $@
	ctest --preset $@ --parallel "$$(nproc)" $(CTEST_ARGS)

# `make lint PATHS=core` checks a part. It builds first because sources include generated headers.
lint: with-tests
	@cmake/install-dependencies.sh lint
	python3 .ci/clang_tidy_test.py --quiet
	python3 .ci/lint.py $(PATHS)

# Compares with PyTorch. `make parity PYTEST_ARGS='-k resnet18'` runs a part.
parity: all with-python
	cmake --build build --target keyrail_primitives_only keyrail_tiles keyrail_deferred voice_detector strict_run
	python="$$(cmake/set-up-oracle.sh)" && "$$python" -m pytest $(PYTEST_ARGS)

# The same, with every torchvision family, BERT, T5 and Whisper. Their exports take about 3 GB.
# It also sets up PyTorch 1.12 and 1.5 to write archives, which needs conda and takes 3 GB more.
parity-all:
	$(MAKE) parity PYTEST_ARGS='--whole-zoo $(PYTEST_ARGS)'

# Fuzzes each parser for ten minutes. `make fuzz FUZZ_TARGETS=pt2 FUZZ_SECONDS=60` runs a part.
fuzz:
	@cmake/install-dependencies.sh build test sanitize
	cmake --preset fuzz
	cmake --build build-fuzz --target keyrail_fuzz
	@tests/fuzz/run.sh build-fuzz/bin/keyrail-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Every benchmark. `make bench BENCH_ARGS='--only view'` runs a part, and none of bench-models.
bench: all with-python
	@cmake/install-dependencies.sh bench counting
	cmake --preset release
	cmake --build build --target bench_cases bench_first_result bench_interposers
	@apps/bench/set-up.sh build
	python3 apps/bench/compare.py build $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,$(MAKE) bench-models)
	$(if $(BENCH_ARGS),,python3 apps/bench/interposers.py build)
	$(if $(BENCH_ARGS),,python3 apps/bench/outside_plugins.py build)
	PYTHONPATH=build/python "$$(cmake/set-up-oracle.sh)" apps/bench/from_python.py $(BENCH_ARGS)
	PYTHONPATH=build/python "$$(cmake/set-up-oracle.sh)" apps/bench/million_floats.py $(BENCH_ARGS)

# Times models on Keyrail, libtorch and ONNX Runtime: `make bench-models BENCH_ARGS='--only resnet'`.
bench-models: configure
	@cmake/install-dependencies.sh bench
	cmake --preset release
	cmake --build build --target bench_model bench_peaks
	@apps/bench/suite/set-up.sh build
	python3 apps/bench/run_suite.py build $(BENCH_ARGS)

# Tests and times the cuda plugin on this machine's GPU: `make gpu-check GPU_ARGS='--only kernels'`.
gpu-check: gpu-parts
	$(PYTHON) $(GPU_CHECK)/run.py $(GPU_ARGS)

# Packs that check for a machine that has a GPU but cannot build.
gpu-bundle: gpu-parts
	@$(GPU_CHECK)/bundle.sh

gpu-parts: with-python
	@cmake/install-dependencies.sh build test
	cmake --preset release -DKEYRAIL_BUILD_TESTS=ON
	cmake --build build --target gpu_check_parts

# Wheels, archives and .deb files, in build/packages.
packages: with-python all
	@cmake/install-dependencies.sh packing
	python="$$($(PACKING_PYTHON))" && "$$python" cmake/packing/pack.py build

# Installs and uses each. It also installs the present commit with pip, which is a whole new build.
check-packages: packages
	python="$$($(PACKING_PYTHON))" && "$$python" -m pytest tests/packages $(PYTEST_ARGS)

check-built-packages:
	$(MAKE) check-packages PYTEST_ARGS='-k "not from_git" $(PYTEST_ARGS)'

# In a bare Debian 12: installs the packages, then runs `make demo` and `make test`. It needs root.
check-bare-root: packages
	@cmake/install-dependencies.sh bare-root
	tests/packages/bare_root/check.sh packages source

clean:
	rm -rf build

# Tests stay out of a new build until a goal needs them.
configure:
	@cmake/install-dependencies.sh build
	@test -f build/build.ninja || cmake --preset release -DKEYRAIL_BUILD_TESTS=OFF

# The Python package, in build/python.
with-python: configure
	@cmake/install-dependencies.sh python
	python="$$(cmake/set-up-python.sh)" && cmake --preset release -DKEYRAIL_PYTHON="$$python"
	cmake --build build --target plugins keyrail_python

with-tests: with-python
	@cmake/install-dependencies.sh build test bench
	cmake --preset release -DKEYRAIL_BUILD_TESTS=ON
	cmake --build build

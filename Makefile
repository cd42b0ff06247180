# Short cuts round CMake. Each installs what is missing first, on Debian and Ubuntu.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
# Debian's packages install for the system's Python, which may not be the first in PATH.
PYTHON ?= $(shell python3 -c 'import pytest, xdist' 2>/dev/null && echo python3 || echo /usr/bin/python3)
PYTEST = KERNFIT="$(abspath $(BUILD))/kernfit" $(PYTHON) -m pytest

.PHONY: all demo package wheel test test-units test-rewrite test-packages test-gpu bench lint clean

all:
	@scripts/install-packages build
	cmake -B "$(BUILD)" $(CMAKE_FLAGS)
	cmake --build "$(BUILD)" -j $(JOBS)

demo: all
	@scripts/demo "$(BUILD)/kernfit"

test-units:
	@scripts/install-packages build test
	@$(MAKE) --no-print-directory all
	cmake --build "$(BUILD)" -j $(JOBS) --target unit-tests
	cd "$(BUILD)" && ctest --output-on-failure -j $(JOBS)

test: test-units
	$(PYTEST) -q -n $(JOBS) --dist loadfile tests/cli

# The part that depends most on the toolkit, for a second run with another nvcc first in PATH.
test-rewrite: test-units
	$(PYTEST) -q -n $(JOBS) --dist loadfile \
		$(patsubst %,tests/cli/test_%.py,interpreted placement inline pin_fusion wrong_results opt)

package: all
	@scripts/install-packages package
	cd "$(BUILD)" && cpack

# auditwheel has no library to add. It gives the wheel the tag of the oldest glibc that it runs on.
wheel:
	@scripts/install-packages build package
	rm -rf "$(BUILD)/wheel"
	python3 -m venv "$(BUILD)/wheel"
	"$(BUILD)/wheel/bin/pip" install -q auditwheel patchelf
	"$(BUILD)/wheel/bin/pip" wheel -w "$(BUILD)/wheel" .
	. "$(BUILD)/wheel/bin/activate" && auditwheel repair -w "$(BUILD)" "$(BUILD)"/wheel/kernfit-*.whl

test-packages: package
	@scripts/install-packages test
	$(PYTEST) -q -n $(JOBS) --dist loadfile tests/release

test-gpu: all
	@scripts/install-packages test
	@nvidia-smi -L || { echo "make test-gpu needs a GPU" >&2; exit 1; }
	$(PYTEST) -q -s tests/gpu

bench: all
	bench/workloads.py --kernfit "$(BUILD)/kernfit"
	bench/launch_overhead.py --kernfit "$(BUILD)/kernfit"
	bench/build_time.py --kernfit "$(BUILD)/kernfit"
	bench/growth.py --kernfit "$(BUILD)/kernfit"
	bench/why_growth.py --kernfit "$(BUILD)/kernfit"
	bench/run_overhead.py --kernfit "$(BUILD)/kernfit"
	bench/jit.py --kernfit "$(BUILD)/kernfit"

lint: all
	@scripts/install-packages lint
	scripts/lint "$(BUILD)"

clean:
	rm -rf "$(BUILD)"

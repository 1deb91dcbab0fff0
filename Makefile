# The commands of a checkout. Each sets up the toolchain first. Sites and Spack use plain CMake.
PRESET ?= release
PREFIX ?= /usr/local
SIF ?= build/tailrace.sif
ENV := ci/env
PYTEST := TAILRACE_PRESET=$(PRESET) $(ENV) python -m pytest -q

.PHONY: all web serve toolchain core configurator manual install scale demo bench bench-cluster image clean
.PHONY: test test-cluster test-cluster-short test-node-loss test-large test-sanitize test-thread
.NOTPARALLEL:

all: core configurator web

toolchain:
	@ci/toolchain

core: toolchain
	@$(ENV) cmake --preset $(PRESET) --log-level=WARNING > /dev/null
	@$(ENV) cmake --build --preset $(PRESET)
	@$(ENV) cmake --install build/$(PRESET) > /dev/null

# An editable install: only its dependencies and its C sources call for another.
# NumPy stays the toolchain's, which its h5py was built for.
CONFIGURATOR_INPUTS := $(wildcard configurator/pyproject.toml configurator/CMakeLists.txt \
    configurator/native/* core/include/tailrace/*.h core/base/*.[ch] core/strategy/*.[ch] \
    core/plan/*.[ch] plugins/hdf5_common/connector.h plugins/*_common/options.h \
    core/strategy/pdi/* core/strategy/CMakeLists.txt plugins/*/options.c)

configurator: build/venv/configurator.stamp

build/venv/configurator.stamp: $(CONFIGURATOR_INPUTS) | toolchain
	@echo "Installing the configurator into build/venv"
	@$(ENV) python -m pip install --quiet --disable-pip-version-check --editable './configurator[test]' \
	    "numpy==$$($(ENV) python -c 'import numpy; print(numpy.__version__)')"
	@$(ENV) python -m compileall -q configurator/src
	@touch $@

# The web UI is built into the configurator's package. A system toolchain may lack Node.js.
WEB_PAGE := configurator/src/tailrace_configurator/web/index.html
NPM := $(ENV) npm --prefix web --silent
HAS_NPM := $(ENV) sh -c 'command -v npm' > /dev/null

web: toolchain
	@if $(HAS_NPM); then $(MAKE) --silent --no-print-directory $(WEB_PAGE); \
	else echo "The web UI is left out: building it needs Node.js and npm."; fi

web/node_modules/.package-lock.json: web/package-lock.json
	@echo "Installing the web UI's packages"
	@$(NPM) ci --ignore-scripts --no-audit --no-fund --loglevel=error

$(WEB_PAGE): web/node_modules/.package-lock.json web/index.html web/vite.config.ts \
    $(shell find web/src web/public -type f ! -name '*.d.ts')
	@echo "Building the web UI"
	@$(NPM) run build -- --logLevel warn

# ARGS are those of `tailrace serve`: make serve ARGS=--public
serve: configurator web
	@$(ENV) tailrace serve $(ARGS)

# The pages of the manual that are made from the rules and the option tables.
manual: configurator
	@for page in rules reference; do $(ENV) tailrace manual $$page > docs/$$page.md || exit; done

install: core
	@$(ENV) cmake --install build/$(PRESET) --prefix "$(abspath $(PREFIX))"

test: all
	@ci/toolchain readers
	@$(ENV) ctest --preset $(PRESET) --parallel 2
	@$(PYTEST) --numprocesses 2
	@$(PYTEST) --numprocesses 2 configurator
	@if $(HAS_NPM); then TAILRACE_PRESET=$(PRESET) $(NPM) test; fi

# On separate nodes, which cache names for each of NAMES seconds. ARGS go to pytest.
NAMES ?= 1 30
CLUSTER_TESTS := tests/safety tests/conformance tests/background tests/checkpoints tests/files \
    tests/blocks tests/stream/test_subfiles.py core/bindings/mpiio core/bindings/pio examples/heat

test-cluster: core
	@if ci/cluster --probe; then for names in $(NAMES); do \
	    echo "The test cluster, with names cached for $$names s"; \
	    TAILRACE_PRESET=$(PRESET) ci/cluster --nodes 8 --names $$names \
	        $(ENV) python -m pytest -q --numprocesses 2 $(or $(ARGS),$(CLUSTER_TESTS)) || exit; \
	done; else echo "SKIPPED: the tests on separate nodes"; fi

test-cluster-short:
	@$(MAKE) --no-print-directory test-cluster NAMES=30 \
	    ARGS='tests/safety/test_separate_nodes.py examples/heat -k "direct or adios2 or killed"'

# A node dies with its file-system client, 100 times. ARGS go to pytest.
test-node-loss: core
	@if ci/cluster --probe; then TAILRACE_NODE_LOSS=1 TAILRACE_PRESET=$(PRESET) \
	    ci/cluster --nodes 3 --trickle off $(ENV) python -m pytest -q tests/checkpoints/test_node_loss.py $(ARGS); \
	else echo "SKIPPED: the loss of nodes"; fi

test-large: all
	@$(PYTEST) -m large
	@$(PYTEST) -m large configurator

# The unit tests and the MPI suites, under AddressSanitizer and UBSan. ARGS go to pytest.
test-sanitize: all
	@$(MAKE) --no-print-directory core PRESET=sanitize
	@$(ENV) ctest --preset sanitize --parallel 2
	@TAILRACE_PRESET=sanitize $(ENV) python -m pytest -q --numprocesses 2 $(or $(ARGS),tests)

# What runs beside the background thread, under ThreadSanitizer.
test-thread: all
	@$(MAKE) --no-print-directory core PRESET=thread
	@TAILRACE_PRESET=thread $(ENV) python -m pytest -q --numprocesses 2 -k thread tests/background tests/checkpoints

# Counts on simulated ranks. It needs SimGrid. For more of them: make scale ARGS="--ranks 4096"
scale: core
	@PYTHONPATH=tests $(ENV) python -m scale.run $(ARGS)

demo: core
	@$(ENV) python examples/heat/demo.py build/demo

# ARGS chooses rows and sizes: make bench ARGS=--help
bench: core configurator web
	@$(ENV) python ci/bench/run.py $(ARGS)

# The rows for two nodes, with a rank on each. The peers cannot create a file where names are cached.
bench-cluster: core
	@ci/cluster --nodes 2 --names 0 bash -c '$(ENV) python ci/bench/run.py cluster --dir $$CLUSTER_DIR --launcher \
	    "mpiexec $$CLUSTER_MPIEXEC -hosts $$CLUSTER_HOSTS -ppn 1 -n {ranks}" $(ARGS)'

# ARGS are those of containers/tailrace.def: make image ARGS=IMAGE=development
image:
	@containers/build $(SIF) $(ARGS)

clean:
	rm -rf build/release build/dev build/sanitize build/stage build/stage-*

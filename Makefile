# Each target installs what it needs on Debian 12. docs/testing.md and docs/packages.md say more.

BUILD_DIR ?= build
BUILD_TYPE ?= Release
WERROR ?= OFF
JOBS ?= $(shell nproc)
INSTALL := scripts/install-packages

export BUILD_DIR JOBS
# Lets a second checkout reuse the first one's objects.
export CCACHE_BASEDIR ?= $(CURDIR)
export CCACHE_NOHASHDIR ?= 1

build := cmake --build $(BUILD_DIR) --parallel $(JOBS) --target

.PHONY: ccmigrate configure test demo bench soak sanitize fuzz lint clean
.PHONY: simulation teeth packages image package-test
.NOTPARALLEL:
.SILENT:

ccmigrate: configure
	$(build) ccmigrate

configure:
	$(INSTALL) build
	cmake -S . -B $(BUILD_DIR) -G Ninja -DCMAKE_BUILD_TYPE=$(BUILD_TYPE) \
	  -DCCMIGRATE_WERROR=$(WERROR) -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold >/dev/null

# TESTS=unit_ or TESTS=e2e_apply runs the suites whose names match.
test: configure
	$(INSTALL) cluster test
	$(build) $(if $(filter unit_%,$(TESTS)),unit_suites,all)
	scripts/with-kubernetes ctest --test-dir $(BUILD_DIR) --parallel $(JOBS) --output-on-failure \
	  --no-tests=error --tests-regex '$(or $(TESTS),.)'

demo: configure
	$(INSTALL) cluster
	$(build) demo
	exec scripts/with-kubernetes $(BUILD_DIR)/tests/demo $(SCENARIO)

bench: configure
	$(INSTALL) cluster bench
	$(build) bench
	exec scripts/with-kubernetes $(BUILD_DIR)/tests/bench $(BENCH_ARGS)

# SOAK_TIME=5m shortens it.
soak: configure
	$(INSTALL) cluster
	$(build) soak
	exec scripts/with-kubernetes $(BUILD_DIR)/tests/soak $(SOAK_TIME)

# The same suites under AddressSanitizer and UndefinedBehaviorSanitizer.
sanitize:
	$(MAKE) test BUILD_DIR=$(BUILD_DIR)/sanitize BUILD_TYPE=Sanitize

SEEDS ?= 1000000
simulation: configure
	$(build) simulation
	scripts/simulate $(BUILD_DIR) $(SEEDS)

# Breaks each invariant's guard in a copy of the source, and expects the simulation to notice.
teeth: configure
	scripts/teeth $(BUILD_DIR)

FUZZ_SECONDS ?= 600
fuzz:
	$(INSTALL) fuzz
	CXX=clang++-19 $(MAKE) configure BUILD_DIR=$(BUILD_DIR)/fuzz BUILD_TYPE=Fuzz
	cmake --build $(BUILD_DIR)/fuzz --parallel $(JOBS) --target fuzz
	scripts/fuzz $(BUILD_DIR)/fuzz $(FUZZ_SECONDS) $(TARGETS)

lint:
	$(INSTALL) build lint
	scripts/lint $(FILES)

packages: ccmigrate
	$(INSTALL) package
	cpack --config $(BUILD_DIR)/CPackConfig.cmake -B $(BUILD_DIR)/packages

image: ccmigrate
	$(INSTALL) package
	scripts/make-image $(BUILD_DIR)

package-test: packages image
	$(INSTALL) cluster package-test
	$(build) e2e_package
	BUILD_TYPE=$(BUILD_TYPE) WERROR=$(WERROR) scripts/with-kubernetes scripts/test-packages $(BUILD_DIR)

clean:
	rm -rf $(BUILD_DIR)

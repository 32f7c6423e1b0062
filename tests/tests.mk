# make test          installs what is missing, then runs the tests; GPU tests skip without a GPU
# make quick         the unit and command-line tests alone, without the sanitizers
# make retest        as make test, installing nothing. CTEST_FLAGS='-R lifetimes' picks tests
# make test-packages builds the tarball, the .deb and the wheel, and uses each outside the checkout
# make test-gpu      the GPU tests alone, where a skip is a failure
# make coverage      line coverage of src/
# make bench         every tests/bench/bench_*.py, or BENCH=plan for one
# make compare-release   the answers of the last release, built from git, must be kept
# make same-output   gcc and clang, with CUDA 12, this toolkit and none, must answer alike

.PHONY: test quick retest test-packages test-gpu test-programs sanitized-programs coverage bench same-output compare-release

# Where .ci/setup puts the tools that do not come from the system.
TOOLS = $(CURDIR)/.tools
TOOL_PATH = $(TOOLS)/bin:$(PATH)$(if $(WITH_CUDA),:$(CUDA_HOME)/bin)
WITH_CUDA = $(filter-out 0,$(CUDA))
CTEST = cd $(BUILD) && ctest -j$(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)
SANITIZE = -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

CUDA_UNIT_SOURCES = $(wildcard tests/unit/test_cuda_*.c)
UNIT_SOURCES = $(filter-out $(if $(WITH_CUDA),,$(CUDA_UNIT_SOURCES)),$(wildcard tests/unit/test_*.c))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))

$(call objects,$(CUDA_UNIT_SOURCES)): private COMPILE += $(GPU_CPPFLAGS)
$(call objects,$(CUDA_UNIT_SOURCES)): $(cuda_stamp)

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/libsmemplan.a
	$(LINK) $^ $(LIBS) -lm -pthread -o $@

$(BUILD)/tests/unit/test_api_memory: private LINK += \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free

$(BUILD)/CTestTestfile.cmake: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' 'set(ROOT "$(CURDIR)")' 'set(BUILD "$(abspath $(BUILD))")' \
		'set(TOOL_PATH "$(TOOL_PATH)")' 'set(CUDA_HOME "$(if $(WITH_CUDA),$(CUDA_HOME))")' \
		'include("$${ROOT}/tests/tests.cmake")' >$@

test-programs: $(BUILD)/smemplan $(UNIT_TESTS) $(TEST_HELPERS) $(GPU_TEST_PROGRAMS) \
	$(BUILD)/CTestTestfile.cmake

# The tests start these thousands of times, and -no-pie spares each start UBSan's many relocations.
sanitized-programs:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' \
		LDFLAGS=$(call quoted,$(LDFLAGS) -no-pie) test-programs

test:
	@$(SETUP) build test
	@$(MAKE) --no-print-directory retest

quick:
	@$(MAKE) $(SUBMAKE_FLAGS) -s all test-programs
	$(CTEST) -L release

retest:
	@echo 'Building the tests, as released and with ASan and UBSan'
	@$(MAKE) $(SUBMAKE_FLAGS) -s all test-programs sanitized-programs
	$(CTEST) -LE packages

test-packages:
	@$(SETUP) build test
	@$(MAKE) $(SUBMAKE_FLAGS) -s all wheel-files $(BUILD)/CTestTestfile.cmake $(SYSROOT)
	SYSROOT=$(SYSROOT) && export SYSROOT && $(CTEST) -L packages

# One at a time: a neighbour on the GPU makes a probe inconclusive.
test-gpu: export SMEMPLAN_REQUIRE_GPU = 1
test-gpu:
	@$(MAKE) $(SUBMAKE_FLAGS) -s $(BUILD)/smemplan $(GPU_TEST_PROGRAMS) $(BUILD)/CTestTestfile.cmake
	$(CTEST) -L gpu

coverage:
	@$(MAKE) $(SUBMAKE_FLAGS) -s BUILD=$(BUILD)/coverage CFLAGS='-O0 -g --coverage' test-programs
	find $(BUILD)/coverage -name '*.gcda' -delete
	cd $(BUILD)/coverage && ctest -j$(JOBS) --output-on-failure --no-tests=error -L release
	@gcov -n $$(find $(BUILD)/coverage/src -name "*.gcno") 2>/dev/null | awk -f tests/coverage.awk

# PACKING, ALIGNED, MINIMALLOC and SUPERMALLOC reach the scripts through the environment.
bench: $(BUILD)/smemplan
	@status=0; for script in tests/bench/bench_$(or $(BENCH),*).py; do \
		SMEMPLAN=$< python3 $$script || status=1; done; exit $$status

# A CUDA 12 toolkit. Unless one is named, it comes from conda-forge.
CUDA12_HOME = $(TOOLS)/cuda12
$(TOOLS)/cuda12/bin/nvcc:
	micromamba create -q -y -p $(TOOLS)/cuda12 -c conda-forge cuda-version=12 cuda-nvcc-impl \
		cuda-cudart-dev cuda-cudart-static

same-output: $(CUDA12_HOME)/bin/nvcc
	@MAKEFLAGS= tests/same_output.sh $(BUILD)/same $(CUDA12_HOME) $(if $(WITH_CUDA),$(CUDA_HOME))

RELEASED_COMMIT = ab5e82c
compare-release: $(BUILD)/smemplan
	@rm -rf $(BUILD)/released && mkdir $(BUILD)/released && git archive $(RELEASED_COMMIT) | tar -x -C $(BUILD)/released
	@MAKEFLAGS= $(MAKE) -s -j$(JOBS) -C $(BUILD)/released CUDA=0 build/smemplan
	cd $(BUILD)/released && python3 $(CURDIR)/tests/compare_release.py build/smemplan $(abspath $<)

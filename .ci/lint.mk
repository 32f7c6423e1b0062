# make lint          every linter; `.ci/setup lint` installs them
# make format        rewrites C, CUDA and Python in the project's style
#
# C_FILES='src/pack/*.c' narrows lint-format, lint-tidy and format.

LINTERS = lint-format lint-python lint-man lint-shell lint-tidy
.PHONY: lint format $(LINTERS)
format $(LINTERS): export PATH := $(TOOL_PATH)

sources_named = $(sort $(shell find $(wildcard src include probes python tests examples share) .ci \
	-path tests/data -prune -o -type f \( $(1) \) -print))
C_FILES = $(call sources_named,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
TYPED_PYTHON = $(filter-out tests/%,$(call sources_named,-name '*.py'))
SHELL_FILES = .ci/run .ci/setup $(wildcard share/completions/smemplan) \
	$(call sources_named,-name '*.sh')
NEEDS_CUDA = src/gpu/% tests/fake_cudart/% $(CUDA_UNIT_SOURCES)
TIDY_FILES = $(filter-out $(if $(WITH_CUDA),,$(NEEDS_CUDA)),$(filter %.c,$(wildcard $(C_FILES))))

lint: $(LINTERS)

lint-format:
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)

# The analyzer takes ten times as long as the compiler, so a file that has passed is not checked again
# until it, a header of its own or a setting changes.
tidy_flags = $(LANGUAGE) -fno-caret-diagnostics $(GPU_CPPFLAGS)
tidy_settings = $(strip $(tidy_flags) $(realpath $(shell PATH='$(TOOL_PATH)' command -v clang-tidy)))
tidy_stamps = $(patsubst %.c,$(BUILD)/tidy/%.passed,$(TIDY_FILES))

lint-tidy:
	@echo clang-tidy; $(MAKE) $(SUBMAKE_FLAGS) -s -k tidy-stamps

ifeq ($(MAKECMDGOALS),tidy-stamps)
.PHONY: tidy-stamps
tidy-stamps: $(tidy_stamps)
$(eval $(call track,tidy))
-include $(tidy_stamps:.passed=.d)
$(BUILD)/tidy/%.passed: %.c .clang-tidy $(BUILD)/tidy.settings
	@mkdir -p $(@D)
	clang -MM -MP -MT $@ -MF $(@:.passed=.d) $(tidy_flags) $<
	clang-tidy --quiet $< -- $(tidy_flags)
	touch $@
endif

lint-python:
	ruff check --quiet .
	ruff format --quiet --check .
	$(if $(TYPED_PYTHON),mypy --strict $(TYPED_PYTHON))

# From inside the folder, where mandoc finds the pages that refer to one another.
lint-man:
	cd man && mandoc -Tlint *

lint-shell:
	shellcheck $(SHELL_FILES)

format:
	@echo clang-format; clang-format -i $(C_FILES)
	ruff check --quiet --select I --fix .
	ruff format --quiet .

# make               build/smemplan and the library in build/lib; installs nothing
# make demo          plans an example and finds a race; installs what is missing first
# make test          see tests/tests.mk, for test-gpu, bench and coverage too
# make lint          see .ci/lint.mk, for format too
# make install       see share/install.mk, for uninstall, dist and deb too
# make wheel         see python/python.mk
#
# CUDA=0 leaves out the GPU commands, and CUDA_HOME names a toolkit. BUILD is the output folder.

BUILD = build
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/.*SP_VERSION "\(.*\)"/\1/p' src/base/version.h)
SONAME = libsmemplan.so.0

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wcast-qual -Wwrite-strings $(WERROR)
LANGUAGE = -std=c11 -D_XOPEN_SOURCE=700 -Isrc -Iinclude
COMPILE = $(CC) $(LANGUAGE) -fPIC -fvisibility=hidden $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

LIB_SOURCES = $(filter-out src/cli/% src/gpu/% src/recorder/% src/runtime/standin/%,$(wildcard src/*/*.c src/*/*/*.c))
API_SOURCES = $(wildcard src/api/*.c)
CLI_SOURCES = $(wildcard src/cli/*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

# For targets that build by calling make again: every core, unless the user gave -j.
JOBS ?= $(shell nproc)
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
quoted = '$(subst ','\'',$(1))'
SETUP = CC=$(call quoted,$(CC) $(CPPFLAGS)) .ci/setup

.PHONY: all demo generated-docs clean FORCE
.DELETE_ON_ERROR:
.PRECIOUS: $(BUILD)/%.o

all: $(BUILD)/smemplan $(BUILD)/lib/libsmemplan.a $(BUILD)/lib/libsmemplan.so $(BUILD)/smemplan.pc

# The parts that need more than C and cJSON. Each may add to these two lists, and to `all`.
LIBS = -lcjson
PROGRAM_OBJECTS = $(call objects,$(CLI_SOURCES))
-include src/gpu/gpu.mk $(wildcard src/kernel/*.mk src/recorder/*.mk src/runtime/*.mk)

# The recipe for NAME_bytes.o: a file's bytes, from sp_NAME to sp_NAME_end.
EMBED = printf '%s\n' '.section .rodata' '.balign 16' '.globl sp_$*, sp_$*_end' '.hidden sp_$*, sp_$*_end' \
	'sp_$*: .incbin "$^"' 'sp_$*_end:' '.section .note.GNU-stack,"",%progbits' | $(CC) -xassembler -c - -o $@

$(BUILD)/%.o: %.c $(BUILD)/compile.settings
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

# Every module with its internal names, for the program and the tests. It is never installed.
$(BUILD)/libsmemplan.a: $(call objects,$(LIB_SOURCES)) $(BUILD)/link.settings
	rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/smemplan: $(PROGRAM_OBJECTS) $(GPU_OBJECTS) $(BUILD)/libsmemplan.a
	$(LINK) $^ $(LIBS) $(GPU_LIBS) -o $@

# The public library: what the API reaches, as one object whose only global names are smemplan_*.
OBJCOPY ?= objcopy
$(BUILD)/api.o: $(call objects,$(API_SOURCES)) $(BUILD)/libsmemplan.a
	$(LD) -r $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/lib/libsmemplan.a: $(BUILD)/api.o
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $<

$(BUILD)/lib/$(SONAME): $(BUILD)/api.o
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(SONAME) $< $(LIBS) -o $@

$(BUILD)/lib/libsmemplan.so: $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

# A .settings file holds what a step was last run with, and is rewritten only when that changes.
compile_settings := $(strip $(COMPILE))
link_settings := $(strip $(LINK) $(LIB_SOURCES) $(CLI_SOURCES) $(GPU_OBJECTS) $(GPU_LIBS))
define track
ifneq ($$(shell cat $(BUILD)/$(1).settings 2>/dev/null),$$($(1)_settings))
$(BUILD)/$(1).settings: FORCE
endif
endef
$(foreach step,compile link,$(eval $(call track,$(step))))

$(BUILD)/%.settings:
	$(if $(filter compile,$*),@$(SETUP) --check build)
	@mkdir -p $(@D)
	@printf '%s\n' $(call quoted,$($*_settings)) >$@

$(GPU_OBJECTS): $(BUILD)/compile.settings

demo:
	@$(SETUP) build
	@echo 'Building $(BUILD)/smemplan'
	@$(MAKE) $(SUBMAKE_FLAGS) -s all
	$(BUILD)/smemplan plan examples/reuse.smem.json
	@echo; echo 'This kernel lacks a barrier, so status 1 is the right answer:'
	$(BUILD)/smemplan simulate examples/race/sum.ptx --threads 256; test $$? = 1

generated-docs: $(BUILD)/smemplan
	$< plan examples/attention.smem.json -f svg -o docs/attention.svg

clean:
	rm -rf $(BUILD)

-include tests/fuzz/fuzz.mk
-include tests/faults/faults.mk
include tests/tests.mk
-include tests/corpus/corpus.mk
include .ci/lint.mk
include share/install.mk
-include $(wildcard python/*.mk)
-include $(wildcard $(BUILD)/src/*/*.d $(BUILD)/src/*/*/*.d $(BUILD)/tests/*/*.d)

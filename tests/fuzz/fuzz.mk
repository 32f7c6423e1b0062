# make fuzz          each tests/fuzz/fuzz_*.c under libFuzzer, ASan and UBSan; -j runs several at once
#
# FUZZ=layout picks one, and FUZZ_SECONDS is the time for each. A finding is saved in build/fuzz.

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_BUILD = $(BUILD)/fuzz
fuzz_runs = $(addprefix fuzz-,$(FUZZ))

.PHONY: fuzz fuzz-programs $(fuzz_runs)

fuzz: $(fuzz_runs)

# Loops over empty lists add 0 to NULL, which clang alone counts as an overflow. `make test` has
# gcc's check of pointers.
fuzz-programs:
	@$(MAKE) $(SUBMAKE_FLAGS) -s BUILD=$(FUZZ_BUILD) CC=clang CUDA=0 \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow' \
		$(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZ))

# Tracing the comparisons in loops over lanes would take half of the time, and opens no new input.
$(call objects,$(filter src/sim/% src/judge/%,$(LIB_SOURCES))): private COMPILE += \
	$(if $(findstring fuzzer,$(CFLAGS)),-fno-sanitize-coverage=trace-cmp)

$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/libsmemplan.a
	$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

$(fuzz_runs): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=$(or $(FUZZ_BYTES_$*),4096) -verbosity=0 \
		-print_final_stats=1 -print_funcs=0 -dict=$(firstword $(wildcard tests/fuzz/$(subst simulate,ptx,$*).dict) tests/fuzz/words.dict) -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(FUZZ_BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*) $(if $(filter layout,$*),examples)

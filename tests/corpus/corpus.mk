# make corpus        simulates kernels that others wrote, none of which may get a finding
# make mutants       plants faults in those kernels' PTX, and counts how many are caught
#
# Both need nvcc, and install Triton and CUTLASS from PyPI into CORPUS_SITE. See docs/corpus.md.

.PHONY: corpus mutants

CORPUS = $(BUILD)/corpus
CORPUS_SITE = $(TOOLS)/corpus
CORPUS_INPUTS = $(patsubst tests/corpus/%.cu,$(CORPUS)/%.ptx,$(wildcard tests/corpus/*.cu)) \
	$(CORPUS)/triton.stamp

$(CORPUS_SITE)/triton:
	python3 -m pip install -q --no-deps --target $(CORPUS_SITE) triton==3.9.0

$(CORPUS_SITE)/cutlass_library:
	python3 -m pip install -q --no-deps --target $(CORPUS_SITE) nvidia-cutlass==4.2.0.0

$(CORPUS)/cutlass_gemm.ptx: | $(CORPUS_SITE)/cutlass_library

$(CORPUS)/%.ptx: tests/corpus/%.cu tests/corpus/cub.cuh
	@mkdir -p $(@D)
	$(CUDA_HOME)/bin/nvcc -ptx -lineinfo -arch=sm_80 -std=c++17 --expt-relaxed-constexpr \
		-I$(CORPUS_SITE)/cutlass_library/source/include $< -o $@

$(CORPUS)/triton.stamp: tests/corpus/triton_kernels.py | $(CORPUS_SITE)/triton
	rm -rf $(CORPUS)/triton
	PYTHONPATH=$(CORPUS_SITE) TRITON_CACHE_DIR=$(CORPUS)/triton python3 $<
	touch $@

corpus: $(BUILD)/smemplan $(CORPUS_INPUTS)
	python3 tests/corpus/corpus.py $< $(CORPUS)

mutants: $(BUILD)/smemplan $(CORPUS_INPUTS)
	python3 tests/corpus/mutants.py $< $(CORPUS)

# make corpus        simulates kernels from CUB, CUTLASS and Triton, each of which must pass
# make mutants       plants faults in those kernels' PTX, and counts how many are caught
#
# Both need nvcc, and install Triton and CUTLASS from PyPI into CORPUS_SITE. ONLY=sm90 narrows them
# to the names that hold that word.

.PHONY: corpus mutants

CORPUS = $(BUILD)/corpus
CORPUS_SITE = $(TOOLS)/corpus
CORPUS_INPUTS = $(patsubst tests/corpus/%.cu,$(CORPUS)/%.ptx,$(wildcard tests/corpus/*.cu)) \
	$(patsubst %,$(CORPUS)/triton_sm%.stamp,80 90 100)

$(CORPUS_SITE)/triton:
	python3 -m pip install -q --no-deps --target $(CORPUS_SITE) triton==3.9.0

$(CORPUS_SITE)/cutlass_library:
	python3 -m pip install -q --no-deps --target $(CORPUS_SITE) nvidia-cutlass==4.2.0.0

$(CORPUS)/cutlass_gemm.ptx: | $(CORPUS_SITE)/cutlass_library

$(CORPUS)/%.ptx: tests/corpus/%.cu tests/corpus/cub.cuh
	@mkdir -p $(@D)
	$(CUDA_HOME)/bin/nvcc -ptx -lineinfo -arch=sm_80 -std=c++17 --expt-relaxed-constexpr \
		-I$(CORPUS_SITE)/cutlass_library/source/include $< -o $@

$(CORPUS)/triton_sm%.stamp: tests/corpus/triton_kernels.py | $(CORPUS_SITE)/triton
	rm -rf $(basename $@)
	PYTHONPATH=$(CORPUS_SITE) TRITON_DEFAULT_FP_FUSION=1 python3 $< $* $(basename $@)
	touch $@

corpus mutants: $(BUILD)/smemplan $(CORPUS_INPUTS)
	python3 -B tests/corpus/$@.py $< $(CORPUS) $(ONLY)

# CUB's and Thrust's device algorithms, as a whole program that checks its own answers.
$(CORPUS)/algorithms_%: tests/corpus/programs/algorithms.cu
	@mkdir -p $(@D)
	$(CUDA_HOME)/bin/nvcc -lineinfo -arch=compute_$* -cudart=shared -std=c++17 $< -o $@

.PHONY: corpus-programs
corpus: corpus-programs
corpus-programs: $(BUILD)/smemplan $(CORPUS)/algorithms_80 $(CORPUS)/algorithms_90
	for program in $(filter-out $<,$^); do \
		$< simulate -- $$program 1 1000 100000 >$$program.txt && grep -c ': right$$' $$program.txt && \
		! grep -E 'WRONG|mean nothing' $$program.txt || { cat $$program.txt; exit 1; }; done

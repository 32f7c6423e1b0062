# make corpus        simulates kernels from CUB, CUTLASS and Triton, each of which must pass
# make mutants       plants faults in those kernels' PTX, and counts how many are caught
# make libraries     simulates the kernels of wheels from PyPI, and counts the verdicts
#
# The first two need nvcc, and install Triton and CUTLASS from PyPI into CORPUS_SITE. ONLY=sm90 narrows them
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

# The blocks in launches/ are model-labelled: from the library's source where that is public, and
# else from the kernel's name, or the smallest at which it stays inside its arrays.
WHEEL_ctranslate2 = ctranslate2==4.9.5
WHEEL_torchvision = torchvision==0.29.2
WHEEL_nvidia_curand = nvidia-curand==10.4.5.76
WHEEL_xformers = xformers==0.0.32.post2
# Without FlashAttention 3, whose 2,033 kernels take over a quarter of an hour.
FILES_xformers = xformers/_C.so

$(CORPUS_SITE)/wheels/%:
	python3 -m pip install -q --no-deps --target $@ $(WHEEL_$*)

.PHONY: libraries
.PRECIOUS: $(CORPUS_SITE)/wheels/%
libraries: $(patsubst tests/corpus/launches/%.json,wheel-verdicts-%,$(wildcard tests/corpus/launches/*.json))
wheel-verdicts-%: $(BUILD)/smemplan $(CORPUS_SITE)/wheels/%
	$< simulate $(CORPUS_SITE)/wheels/$*/$(FILES_$*) --launch-file tests/corpus/launches/$*.json -f json | \
		python3 -B tests/corpus/wheels.py

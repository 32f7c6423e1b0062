# The part of the build that needs CUDA. It takes BUILD, COMPILE and LINK from the Makefile, and sets:
#   CUDA               1 if a toolkit (12 or later) is used; CUDA=0 leaves it out, CUDA=1 insists
#   CUDA_HOME, NVCC    the toolkit: the one given, or that of the nvcc on PATH, or /usr/local/cuda
#   GPU_CPPFLAGS       what a file that includes CUDA's headers needs
#   GPU_OBJECTS, GPU_LIBS    what the program links
#   GPU_TEST_PROGRAMS  what the tests look for beside the program

ifeq ($(CUDA_HOME),)
CUDA_HOME := $(firstword $(patsubst %/bin/nvcc,%,$(realpath $(shell command -v nvcc))) /usr/local/cuda)
endif
NVCC ?= $(CUDA_HOME)/bin/nvcc

# NVIDIA's installer, conda and Debian each lay a toolkit out in their own way.
cuda_roots := $(CUDA_HOME) $(wildcard $(CUDA_HOME)/targets/*)
cuda_header := $(firstword $(wildcard $(cuda_roots:=/include/cuda_runtime_api.h)))
cuda_library := $(firstword $(wildcard \
	$(foreach lib,lib64 lib lib/*-linux-gnu,$(cuda_roots:=/$(lib)/libcudart_static.a))))
cuda_usable := $(and $(cuda_header),$(cuda_library),$(shell command -v $(NVCC)),$(shell \
	awk '$$2 == "CUDART_VERSION" && $$3 >= 12000 {print 1}' $(cuda_header)))

ifeq ($(CUDA),)
CUDA := $(if $(cuda_usable),1,0)
endif
cuda_stamp := $(BUILD)/cuda-$(CUDA)$(subst /,-,$(CUDA_HOME)).stamp

ifeq ($(CUDA),0)
GPU_OBJECTS := $(BUILD)/src/gpu/without_cuda.o
else
ifeq ($(cuda_usable),)
$(error no CUDA Toolkit 12 or later in $(CUDA_HOME): set CUDA_HOME, or build with CUDA=0)
endif
GPU_CPPFLAGS := $(addprefix -isystem ,$(filter-out /usr/include/,$(dir $(cuda_header))))
GPU_LIBS := $(cuda_library) -ldl -lpthread -lrt
probe_objects := $(patsubst %.cu,$(BUILD)/%_ptx.o,$(wildcard probes/*.cu))
GPU_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/without_cuda.c,$(wildcard src/gpu/*.c))) \
	$(probe_objects)
fake_objects := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fake_cudart/*.c))
$(GPU_OBJECTS) $(fake_objects): private COMPILE += $(GPU_CPPFLAGS)
$(BUILD)/tests/fake_cudart/answers.o: private COMPILE += -DFAKE_DATA='"$(CURDIR)/tests/data"'

# PTX for the oldest architecture that the toolkit knows, which the driver compiles for any later one.
# The host compiler only preprocesses, so its version does not matter.
probe_arch = $(shell $(NVCC) --list-gpu-arch | sort -t_ -k2n | head -n 1)
$(BUILD)/probes/cluster.ptx $(BUILD)/probes/swizzle.ptx: probe_arch = compute_90
$(BUILD)/probes/%.ptx: probes/%.cu $(wildcard probes/*.cuh) src/verify/jobs.h $(cuda_stamp)
	@mkdir -p $(@D)
	$(NVCC) -ptx -arch=$(probe_arch) -allow-unsupported-compiler -Wno-deprecated-gpu-targets -Isrc \
		$(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS) $< -o $@

.PRECIOUS: $(BUILD)/probes/%.ptx
$(probe_objects): $(BUILD)/probes/%_ptx.o: $(BUILD)/probes/%.ptx
	{ echo 'const char sp_$*_ptx[] = {'; od -An -v -td1 $< | sed 's/[0-9]\{1,\}/&,/g'; echo '0};'; } | \
		$(COMPILE) -xc -c - -o $@

# The program with a pretended GPU, for tests/cli; and many layouts in one process, for tests/gpu.
GPU_TEST_PROGRAMS := $(BUILD)/smemplan-fake $(BUILD)/verify-many $(BUILD)/same-addresses
$(BUILD)/same-addresses: $(BUILD)/tests/gpu/same_addresses.o $(BUILD)/libsmemplan.a
	$(LINK) $^ $(LIBS) -o $@
.SECONDEXPANSION:
$(BUILD)/smemplan-fake: $$(PROGRAM_OBJECTS) $(GPU_OBJECTS) \
		$(fake_objects) $(BUILD)/libsmemplan.a
	$(LINK) $^ $(LIBS) -o $@
$(BUILD)/verify-many: $(BUILD)/tests/gpu/verify_many.o $(GPU_OBJECTS) $(BUILD)/libsmemplan.a
	$(LINK) -Wl,--wrap=sp_buffer_wavefronts,--wrap=sp_swizzle $^ $(LIBS) $(GPU_LIBS) -o $@
endif

# Changing the toolkit, or doing without, rebuilds what depends on it.
$(GPU_OBJECTS) $(fake_objects): $(cuda_stamp)
$(cuda_stamp):
	@mkdir -p $(@D) && rm -f $(@D)/cuda-*.stamp && touch $@

# The part of the build that needs CUDA. It takes BUILD and COMPILE from the Makefile, and sets:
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

ifeq ($(CUDA),0)
GPU_OBJECTS := $(BUILD)/src/gpu/without_cuda.o
else
ifeq ($(cuda_usable),)
$(error no CUDA Toolkit 12 or later in $(CUDA_HOME): set CUDA_HOME, or build with CUDA=0)
endif
GPU_CPPFLAGS := $(addprefix -isystem ,$(filter-out /usr/include/,$(dir $(cuda_header))))
GPU_LIBS := $(cuda_library) -ldl -lpthread -lrt
GPU_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/without_cuda.c,$(wildcard src/gpu/*.c)))

$(BUILD)/src/gpu/%.o: src/gpu/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(GPU_CPPFLAGS) -MMD -MP -c $< -o $@
endif

# Changing the toolkit, or doing without, rebuilds what depends on it.
cuda_stamp := $(BUILD)/cuda-$(CUDA)$(subst /,-,$(CUDA_HOME)).stamp
$(GPU_OBJECTS): $(cuda_stamp)
$(cuda_stamp):
	@mkdir -p $(@D) && rm -f $(@D)/cuda-*.stamp && touch $@

# The recorder of `smemplan trace`. It needs nvcc for its patches, but none of the Sanitizer API's
# files: injected/api.h declares what it uses, and the library is found at run time.
#
# The patches go inside the injected library, and that goes inside the program.

recorder := $(BUILD)/src/recorder

ifeq ($(CUDA),0)
RECORDER_OBJECTS := $(recorder)/without_cuda.o
else
RECORDER_OBJECTS := $(call objects,$(filter-out %/without_cuda.c,$(wildcard src/recorder/*.c))) \
	$(recorder)/injected_bytes.o

# Machine code for each family from Turing on, since a patch cannot be compiled when it is loaded.
patch_archs = $(filter 75 80 90 100 110 120,$(subst compute_,,$(shell $(NVCC) --list-gpu-arch)))
$(recorder)/patches.fatbin: src/recorder/injected/patches.cu src/recorder/device_log.h $(cuda_stamp)
	@mkdir -p $(@D)
	$(NVCC) -fatbin --compile-as-tools-patch -std=c++17 -allow-unsupported-compiler -Isrc \
		$(foreach arch,$(patch_archs),-gencode arch=compute_$(arch),code=sm_$(arch)) \
		-Xfatbin -compress-all $(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS) $< -o $@

$(recorder)/injected.so: $(call objects,$(wildcard src/recorder/injected/*.c)) \
		$(recorder)/functions.o $(recorder)/patches_bytes.o $(BUILD)/libsmemplan.a
	$(LINK) -shared -s $^ -ldl -pthread -o $@

$(recorder)/patches_bytes.o: $(recorder)/patches.fatbin
$(recorder)/injected_bytes.o: $(recorder)/injected.so
$(recorder)/%_bytes.o:
	$(EMBED)

# For tests/cli: a pretended driver and Sanitizer API, a program that uses them, and a printer.
pretended := $(BUILD)/tests/fake_sanitizer
GPU_TEST_PROGRAMS += $(pretended)/program $(pretended)/show-recording
$(pretended)/libcuda.so.1: $(pretended)/library.o
	$(LINK) -shared -Wl,-soname,$(@F) $^ -ldl -o $@
$(pretended)/program: $(pretended)/program.o $(pretended)/libcuda.so.1
	$(LINK) $^ -o $@
$(pretended)/show-recording: $(pretended)/show_recording.o $(BUILD)/libsmemplan.a
	$(LINK) $^ $(LIBS) -o $@
endif

PROGRAM_OBJECTS += $(RECORDER_OBJECTS)

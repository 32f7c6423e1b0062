PROGRAM_OBJECTS += $(BUILD)/src/recorder/without_cuda.o

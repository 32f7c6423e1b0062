# The program with an allocator that fails on demand, and with the pretended GPU if there is CUDA.

TEST_HELPERS += $(BUILD)/smemplan-faulty
$(BUILD)/smemplan-faulty: $(PROGRAM_OBJECTS) $(call objects,tests/faults/allocator.c) $(GPU_OBJECTS) \
		$(fake_objects:.o=.spared.o) $(BUILD)/libsmemplan.a
	$(LINK) -Wl,--wrap=malloc,--wrap=calloc,--wrap=free $^ $(LIBS) -o $@

# The pretended GPU's memory is not the program's.
$(BUILD)/%.spared.o: $(BUILD)/%.o
	$(OBJCOPY) $(foreach name,malloc calloc free,--redefine-sym $(name)=__real_$(name)) $< $@

# What reading binaries needs. libzstd, liblz4 and libarchive are loaded at run time, when a file
# first calls for one, so only their headers are needed here.
LIBS += -ldl -pthread

# libiberty's demangler goes inside the one object that calls it, with its names made local. So
# whoever links libsmemplan.a needs no libiberty, and may have their own.
$(BUILD)/src/kernel/demangle.o: src/kernel/demangle.c $(BUILD)/compile.settings
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -MT $@ -MF $(@:.o=.d) -c $< -o $@.alone
	$(LD) -r $@.alone "$$($(CC) $(LDFLAGS) -print-file-name=libiberty.a)" -o $@
	$(OBJCOPY) --wildcard -L 'cplus_*' -L 'java_*' -L 'is_gnu_*' $@

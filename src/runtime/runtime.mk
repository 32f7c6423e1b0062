# The stand-in for CUDA of `smemplan simulate`, which needs no toolkit. Its three libraries go
# inside the program. They run in other people's programs, and so never have a sanitizer.

standin := $(BUILD)/src/runtime/standin
STANDIN_FLAGS = $(filter-out -fsanitize% -fno-sanitize% --coverage -no-pie,$(CFLAGS) $(LDFLAGS))
STANDIN_COMPILE = $(CC) $(LANGUAGE) -fPIC -fvisibility=hidden $(WARNINGS) $(CPPFLAGS) \
	$(filter-out -fsanitize% -fno-sanitize% --coverage,$(CFLAGS))
STANDIN_LINK = $(CC) $(STANDIN_FLAGS) -shared -s -Wl,-z,defs,-Bsymbolic-functions
standin_objects := $(call objects,$(filter-out %/cudart.c,$(wildcard src/runtime/standin/*.c)))
exported_names = grep -v '^\#' src/runtime/standin/exports.txt | tr ' ' '\n'

$(standin_objects): private COMPILE = $(STANDIN_COMPILE)
$(standin)/wire.o: src/runtime/wire.c src/runtime/wire.h $(BUILD)/compile.settings
	@mkdir -p $(@D)
	$(STANDIN_COMPILE) -c $< -o $@

# A weak function for each name, which any real one replaces.
$(standin)/lacking.o: src/runtime/standin/exports.txt $(BUILD)/compile.settings
	@mkdir -p $(@D)
	{ echo 'int sp_lacking_call(const char *);'; $(exported_names) | \
		sed 's/.*/__attribute__((weak)) int &(void) { return sp_lacking_call("&"); }/'; } | \
		$(CC) -fPIC -xc -c - -o $@

$(standin)/libcuda.so: $(standin_objects) $(standin)/wire.o $(standin)/lacking.o
	$(STANDIN_LINK) -Wl,-soname,libcuda.so.1 $^ -ldl -pthread -o $@
$(standin)/libcudart%.so: src/runtime/standin/cudart.c $(standin)/libcuda.so
	echo 'libcudart.so.$* { global: cuda*; };' >$@.map
	$(STANDIN_COMPILE) -DCUDART_MAJOR=$* -c $< -o $@.o
	$(STANDIN_LINK) -Wl,-soname,libcudart.so.$*,--version-script,$@.map $@.o $(standin)/libcuda.so -o $@

standin_libraries := libcuda libcudart12 libcudart13
$(standin_libraries:%=$(standin)/%_bytes.o): $(standin)/%_bytes.o: $(standin)/%.so
	$(EMBED)

PROGRAM_OBJECTS += $(standin_libraries:%=$(standin)/%_bytes.o)

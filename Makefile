BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wcast-qual -Wwrite-strings $(WERROR)
COMPILE = $(CC) -std=c11 -D_XOPEN_SOURCE=700 -Isrc -Iinclude $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

LIB_SOURCES = $(filter-out src/cli/% src/gpu/%,$(wildcard src/*/*.c))
CLI_SOURCES = $(wildcard src/cli/*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

all: $(BUILD)/smemplan

-include src/gpu/gpu.mk

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/libsmemplan.a: $(call objects,$(LIB_SOURCES))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/smemplan: $(call objects,$(CLI_SOURCES)) $(GPU_OBJECTS) $(BUILD)/libsmemplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcjson $(GPU_LIBS) -o $@

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/libsmemplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcjson -o $@

.SECONDARY:
-include $(wildcard $(BUILD)/*/*/*.d)

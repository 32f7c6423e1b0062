# make wheel         build/smemplan-VERSION-py3-none-PLATFORM.whl, for `pip install`
#
# It is built against glibc 2.28, from conda-forge unless SYSROOT names a copy, so that it installs on
# RHEL 8 and all that is newer. With SYSROOT= or no micromamba it needs a glibc like this machine's.
#
# `make wheel-files` lays out what goes in it, and needs no Python. The module and the program each
# find their libraries by a path from their own place, so each gets a copy of those.

.PHONY: wheel wheel-files

WHEEL = $(BUILD)/wheel
wheel_data = $(WHEEL)/smemplan-$(VERSION).data
wheel_info = $(WHEEL)/smemplan-$(VERSION).dist-info
carried = $(wheel_data)/data/libexec/smemplan
FROM_ORIGIN = -s -Wl,-z,origin,-rpath,'$$ORIGIN$(1)'

# What scan loads late, as one file with only the parts that it calls. The whole of libarchive would
# bring libxml2 and ICU. libbz2.a cannot go into a shared library, and Nettle is under the LGPL.
UNPACK_CALLS = $(shell grep -oE 'X.(ZSTD|LZ4|archive)_\w+' src/kernel/libraries.h | cut -c3-)
UNPACK_LIBS = -Wl,-Bstatic -larchive -lzstd -llz4 -llzma -lz -Wl,-Bdynamic -lbz2 -lnettle -pthread
CARRIED_PACKAGES = libcjson1 libarchive-dev libzstd1 liblz4-1 liblzma5 libnettle8 zlib1g libbz2-1.0 \
	libiberty-dev
PART_OF_GLIBC = /(libc|libm|libdl|libpthread|librt)\.so|/ld-

wheel-files: $(wheel_info)/METADATA

$(wheel_info)/METADATA: $(BUILD)/api.o $(PROGRAM_OBJECTS) $(GPU_OBJECTS) $(BUILD)/libsmemplan.a \
		$(wildcard python/python.mk python/METADATA python/smemplan/*.py man/*)
	@rm -rf $(WHEEL) && mkdir -p $(WHEEL)/smemplan $(carried) $(wheel_data)/scripts $(wheel_info)/licenses
	$(LINK) -shared $(call FROM_ORIGIN,) $< $(LIBS) -o $(WHEEL)/smemplan/libsmemplan.so
	$(LINK) $(call FROM_ORIGIN,/../libexec/smemplan) $(filter-out $<,$(filter %.o %.a,$^)) $(LIBS) $(GPU_LIBS) \
		-o $(wheel_data)/scripts/smemplan
	$(LINK) -shared $(call FROM_ORIGIN,) -Wl,--gc-sections,-Bsymbolic,-z,defs \
		$(addprefix -u ,$(UNPACK_CALLS)) $(UNPACK_LIBS) -o $(carried)/libsmemplan-unpack.so || \
		echo 'No static libarchive here, so this wheel needs the system to have it, libzstd and liblz4'
	@needed=$$(ldd $(WHEEL)/smemplan/libsmemplan.so $$(find $(carried) -type f) | \
		sed -n 's/.* => \(.*\) (.*/\1/p' | grep -vE '$(PART_OF_GLIBC)' | sort -u) && \
		cp -L $$needed $(carried) && cp $(carried)/* $(WHEEL)/smemplan
	@for package in $(CARRIED_PACKAGES); do notice=/usr/share/doc/$$package/copyright; \
		[ ! -e $$notice ] || cp $$notice $(wheel_info)/licenses/$$package; done
	@cp python/smemplan/*.py python/smemplan/py.typed $(WHEEL)/smemplan
	@for section in 1 5; do install -D -m 644 -t $(wheel_data)/data/share/man/man$$section man/*.$$section; done
	@sed 's/@VERSION@/$(VERSION)/' python/METADATA >$@

conda_sysroot = $(TOOLS)/glibc-2.28/$(shell uname -m)-conda-linux-gnu/sysroot
SYSROOT ?= $(if $(wildcard $(conda_sysroot))$(shell command -v micromamba),$(conda_sysroot))
$(conda_sysroot):
	micromamba create -q -y -p $(TOOLS)/glibc-2.28 -c conda-forge \
		sysroot_linux-$(subst x86_,,$(shell uname -m))=2.28

# The C library comes from the sysroot, and all else from this machine.
multiarch = $(shell $(CC) -print-multiarch)
IN_SYSROOT = BUILD=$(BUILD)/portable \
	CPPFLAGS=$(call quoted,$(CPPFLAGS) --sysroot=$(SYSROOT) \
		$(addprefix -idirafter ,/usr/local/include /usr/include/$(multiarch) /usr/include)) \
	LDFLAGS=$(call quoted,$(LDFLAGS) --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 \
		$(addprefix -L,$(SYSROOT)/usr/lib64 $(SYSROOT)/lib64 /usr/local/lib /usr/lib/$(multiarch)))

wheel: $(SYSROOT)
	@$(MAKE) $(SUBMAKE_FLAGS) $(if $(SYSROOT),$(IN_SYSROOT)) wheel-files
	@rm -f $(BUILD)/smemplan-*.whl
	@python3 python/build_backend.py $(BUILD)$(if $(SYSROOT),/portable)/wheel $(BUILD)

# Python cannot load a library that was built with a sanitizer.
test-programs: $(if $(findstring -fsanitize,$(CFLAGS)),,wheel-files)
bench: wheel-files

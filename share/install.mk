# make install       into $(DESTDIR)$(PREFIX); `make uninstall` removes the same files
# make dist          build/smemplan-VERSION.tar.gz
# make deb           build/smemplan_VERSION_ARCH.deb

PREFIX = /usr/local
.PHONY: install uninstall dist deb

# Everything that is installed, as FILE:FOLDER, the folder being under PREFIX.
into = $(addsuffix :$(1),$(wildcard $(2)))
INSTALLED = $(BUILD)/smemplan:bin \
	$(BUILD)/lib/libsmemplan.a:lib $(BUILD)/lib/$(SONAME):lib $(BUILD)/smemplan.pc:lib/pkgconfig \
	$(call into,include/smemplan,include/smemplan/*.h) \
	$(call into,lib/cmake/smemplan,share/cmake/*.cmake) \
	$(foreach section,1 3 5,$(call into,share/man/man$(section),man/*.$(section))) \
	$(call into,share/smemplan/schemas,schemas/*.json) \
	$(call into,share/smemplan/examples,examples/*.smem.json) \
	$(call into,share/smemplan/examples/kernels,examples/kernels/*.smem.json) \
	$(call into,share/bash-completion/completions,share/completions/smemplan) \
	$(call into,$(ZSH_FUNCTIONS),share/completions/_smemplan)
OWN_FOLDERS = include/smemplan lib/cmake/smemplan share/smemplan/schemas \
	share/smemplan/examples/kernels share/smemplan/examples share/smemplan
ZSH_FUNCTIONS = share/zsh/site-functions

$(BUILD)/smemplan.pc: share/smemplan.pc.in src/base/version.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

install: all
	@set -e; for each in $(INSTALLED); do \
		case $${each#*:} in bin) mode=755;; *) mode=644;; esac; \
		install -D -m $$mode -t "$(DESTDIR)$(PREFIX)/$${each#*:}" $${each%:*}; done
	@ln -sf $(SONAME) "$(DESTDIR)$(PREFIX)/lib/libsmemplan.so"
	@echo "Installed smemplan $(VERSION), $(if $(WITH_CUDA),with,without) the GPU commands, in $(DESTDIR)$(PREFIX)"

uninstall:
	@set -e; for each in $(INSTALLED) libsmemplan.so:lib; do \
		rm -f "$(DESTDIR)$(PREFIX)/$${each#*:}/$$(basename $${each%:*})"; done
	@for folder in $(OWN_FOLDERS); do rmdir "$(DESTDIR)$(PREFIX)/$$folder" 2>/dev/null || :; done
	@echo "Removed smemplan from $(DESTDIR)$(PREFIX)"

DISTRIBUTED = Makefile README.md CHANGELOG.md docs examples include man probes python pyproject.toml schemas share src tests \
	.ci .clang-format .clang-tidy .gitignore .pre-commit-hooks.yaml .ruff.toml

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/smemplan-$(VERSION).tar.gz --transform 's,^,smemplan-$(VERSION)/,S' \
		--sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ \
		--exclude='examples/*/build' --exclude='examples/*/*_smem.h' \
		$(foreach example,gemm histogram transpose,--exclude=examples/$(example)/$(example)) \
		$(wildcard $(DISTRIBUTED))

deb: all
	rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/debian/smemplan PREFIX=/usr \
		ZSH_FUNCTIONS=share/zsh/vendor-completions
	share/deb.sh $(BUILD)/deb $(VERSION)

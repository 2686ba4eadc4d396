# Installing, and the packages for users who have no Go. docs/install.md lists the files.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
MAINTAINER ?= The threadshim project
VERSION := $(shell sed -n 's/.*THREADSHIM_VERSION "\(.*\)"/\1/p' include/threadshim.h)

# No shell expands the tilde in PREFIX=~/.local but bash.
absolute = $(shell realpath -ms -- "$(patsubst ~/%,$(HOME)/%,$(1))")
relative = $(shell realpath -ms --relative-to="$(1)" -- "$(2)")
prefix = $(call absolute,$(or $(PREFIX),/))
libdir = $(call absolute,$(LIBDIR))
to_prefix = $(DESTDIR)$(prefix)
to_libdir = $(DESTDIR)$(libdir)

HEADERS = $(shell find include -name '*.h' -o -name '*.hpp')
MANUAL = README.md $(shell find docs examples -type f ! -path '*/.*' ! -path '*/__pycache__/*')
PKGCONFIG = $(basename $(notdir $(wildcard packaging/pkgconfig/*.in)))
CMAKE_PACKAGE = threadshim-config.cmake threadshim-config-version.cmake

# The installed files find each other by relative paths, so the tree can be moved.
FILL = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' \
	-e 's|@LIBDIR_TO_PREFIX@|$(call relative,$(libdir),$(prefix))|'

# $(call put,FILES,FOLDER) keeps the files' relative paths.
put = for file in $(1); do install -Dm644 "$$file" "$(2)/$$file" || exit; done
# $(call fill,NAMES,TEMPLATES,FOLDER)
fill = for name in $(1); do $(FILL) $(2)/$$name.in | install -Dm644 /dev/stdin "$(3)/$$name" || exit; done

.PHONY: install uninstall dist

# Under sudo, take what `make` built: root seldom has Go on its PATH.
install: $(if $(and $(SUDO_USER),$(wildcard $(LIBRARY))),,$(LIBRARY)) ## install under PREFIX, staged in DESTDIR
	@install -Dm644 $(BUILD)/$(SONAME) "$(to_libdir)/libthreadshim.so.$(VERSION)"
	@ln -sf libthreadshim.so.$(VERSION) "$(to_libdir)/$(SONAME)"
	@ln -sf $(SONAME) "$(to_libdir)/libthreadshim.so"
	@$(call put,$(HEADERS),$(to_prefix))
	@ln -sf windows.h "$(to_prefix)/include/threadshim/win32/Windows.h"
	@ln -sf process.h "$(to_prefix)/include/threadshim/win32/Process.h"
	@$(call fill,$(PKGCONFIG),packaging/pkgconfig,$(to_libdir)/pkgconfig)
	@$(call fill,$(CMAKE_PACKAGE),packaging/cmake,$(to_libdir)/cmake/threadshim)
	@install -Dm644 -t "$(to_libdir)/cmake/threadshim" packaging/cmake/threadshim-targets.cmake
	@install -Dm644 -t "$(to_prefix)/share/threadshim" threadshim.supp packaging/threadshim.map
	@$(call put,$(MANUAL),$(to_prefix)/share/doc/threadshim)
	@echo "installed threadshim $(VERSION) in $(to_prefix)"

uninstall: ## remove what `make install` put there
	@rm -rf "$(to_prefix)"/include/threadshim "$(to_prefix)"/share/threadshim \
		"$(to_prefix)"/share/doc/threadshim "$(to_libdir)"/cmake/threadshim
	@rm -f $(foreach name,$(HEADERS),"$(to_prefix)/$(name)") \
		$(foreach name,$(PKGCONFIG),"$(to_libdir)/pkgconfig/$(name)") \
		$(foreach name,libthreadshim.so $(SONAME) libthreadshim.so.$(VERSION),"$(to_libdir)/$(name)")
	@echo "removed threadshim $(VERSION) from $(to_prefix)"

# Go and Debian agree on the names amd64 and arm64.
DIST_ARCH = $(shell $(GO) env GOARCH)
DIST_NAME = threadshim-$(VERSION)-linux-$(DIST_ARCH)
STAGE = $(BUILD)/stage
stage = $(MAKE) -s -o $(LIBRARY) install >/dev/null

dist: $(LIBRARY) ## build a .deb and a tarball in build/dist
	@rm -rf $(STAGE) && mkdir -p $(BUILD)/dist
	@+$(stage) DESTDIR=$(STAGE) PREFIX=/$(DIST_NAME) LIBDIR=/$(DIST_NAME)/lib
	tar -czf $(BUILD)/dist/$(DIST_NAME).tar.gz -C $(STAGE) --owner=0 --group=0 --sort=name $(DIST_NAME)
	@+$(stage) DESTDIR=$(STAGE)/deb PREFIX=/usr LIBDIR=/usr/lib/$(shell $(CC) -print-multiarch)
	packaging/deb/build.sh $(STAGE)/deb $(BUILD)/dist $(VERSION) $(DIST_ARCH) "$(MAINTAINER)"
	@rm -rf $(STAGE)

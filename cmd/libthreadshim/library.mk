# How the standalone library is built. docs/embedding.md tells what each setting spares the host.

# Preemption would take SIGURG, and following the cgroup's CPU limit would keep descriptors open.
GO_DEBUG := asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0
GO_LDFLAGS := -X=runtime.godebugDefault=$(GO_DEBUG) \
	'-extldflags=\"-Wl,-soname,$(SONAME),--version-script=$(CURDIR)/packaging/threadshim.map,-z,now\"'

# The files in _runtime stand in for their namesakes in Go's runtime. Go allows that only outside
# the module cache, so a toolchain that it downloaded there is copied out.
GO_ROOT := $(shell $(GO) env GOROOT 2>/dev/null)
LIBRARY_GO := $(GO)
ifneq ($(filter $(shell $(GO) env GOMODCACHE 2>/dev/null)/%,$(GO_ROOT)),)
DOWNLOADED_GO_ROOT := $(GO_ROOT)
GO_ROOT := $(abspath $(BUILD))/$(notdir $(GO_ROOT))
LIBRARY_GO := GOROOT=$(GO_ROOT) $(GO_ROOT)/bin/go
$(BUILD)/$(SONAME): | $(GO_ROOT)
$(GO_ROOT):
	mkdir -p $(BUILD)
	cp -RH $(DOWNLOADED_GO_ROOT) $@
	chmod -R u+w $@
endif
stand_in = "$(GO_ROOT)/src/runtime/$(1)": "cmd/libthreadshim/_runtime/$(1)"
OVERLAY := {"Replace": {$(call stand_in,sigtab_linux_generic.go), $(call stand_in,netpoll_epoll.go), \
	$(call stand_in,idle_thread.go), "$(GO_ROOT)/src/runtime/proc.go": "$(BUILD)/proc.go.edited"}}
# Sends the two places where the scheduler starts threads to _runtime/idle_thread.go.
EDIT_SCHEDULER := -e 's/nmp := mget()/nmp := awaitIdleM()/' -e 's/newm(nil, p, -1)/startm(p, false, false)/'

# Go knows best whether anything changed. valgrind 3.19 cannot read Go's DWARF 5.
$(BUILD)/$(SONAME): FORCE
	@mkdir -p $(BUILD) && echo '$(OVERLAY)' > $(BUILD)/overlay.json
	@sed $(EDIT_SCHEDULER) $(GO_ROOT)/src/runtime/proc.go > $(BUILD)/proc.go.edited
	CGO_ENABLED=1 GOEXPERIMENT=nodwarf5 $(LIBRARY_GO) build -buildmode=c-shared -trimpath $(GO_FLAGS) \
		-overlay=$(BUILD)/overlay.json -ldflags="$(GO_LDFLAGS)" -o $@ ./cmd/libthreadshim
	@rm -f $(BUILD)/libthreadshim*.h $(BUILD)/overlay.json $(BUILD)/proc.go.edited

$(LIBRARY): $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# The test packages copy this build, so that each need not make its own.
test: $(LIBRARY)
test: export THREADSHIM_TEST_BUILD := $(abspath $(BUILD))

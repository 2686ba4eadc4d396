# How the standalone library is built. docs/embedding.md tells what each setting spares the host.

# Preemption would take SIGURG, and following the cgroup's CPU limit would keep descriptors open.
GO_DEBUG := asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0
GO_LDFLAGS := -X=runtime.godebugDefault=$(GO_DEBUG) \
	'-extldflags=\"-Wl,-soname,$(SONAME),--version-script=$(CURDIR)/packaging/threadshim.map,-z,now\"'

# The changes to the runtime below fit one series of Go. Any other `go` fetches this release.
GO_SERIES := go1.26
GO_RELEASE := $(GO_SERIES).8
LIBRARY_GO := $(GO)
ifeq ($(filter $(GO_SERIES).%,$(shell $(GO) env GOVERSION 2>/dev/null)),)
LIBRARY_GO := GOTOOLCHAIN=$(GO_RELEASE) $(GO)
endif

# Go allows no overlay on its module cache, so a toolchain that it fetched there is copied out.
GO_ROOT := $(shell $(LIBRARY_GO) env GOROOT 2>/dev/null)
ifneq ($(filter $(shell $(GO) env GOMODCACHE 2>/dev/null)/%,$(GO_ROOT)),)
FETCHED_GO_ROOT := $(GO_ROOT)
GO_ROOT := $(abspath $(BUILD))/$(notdir $(GO_ROOT))
LIBRARY_GO := GOTOOLCHAIN=local GOROOT=$(GO_ROOT) $(GO_ROOT)/bin/go
$(BUILD)/$(SONAME): | $(GO_ROOT)
$(GO_ROOT):
	mkdir -p $(BUILD)
	cp -RT $(FETCHED_GO_ROOT) $@.partial
	chmod -R u+w $@.partial
	mv $@.partial $@
endif

# The files in _runtime join Go's runtime, in place of any namesakes.
stand_in = "$(GO_ROOT)/src/runtime/$(notdir $(1))": "$(1)",
OVERLAY := {"Replace": {$(foreach path,$(wildcard cmd/libthreadshim/_runtime/*.go),$(call stand_in,$(path))) \
	"$(GO_ROOT)/src/runtime/proc.go": "$(BUILD)/proc.go.edited"}}
# Lets _runtime/idle_thread.go decide how many processors there are, and when threads start.
EDIT_SCHEDULER := -e 's/nmp := mget()/nmp := awaitIdleM()/' -e 's/newm(nil, p, -1)/startm(p, false, false)/' \
	-e 's/if procresize(procs)/if procresize(fixedProcs(procs))/'

# Go knows best whether anything changed. valgrind 3.19 cannot read Go's DWARF 5.
$(BUILD)/$(SONAME): FORCE
	@$(LIBRARY_GO) version >/dev/null
	@mkdir -p $(BUILD) && echo '$(OVERLAY)' > $(BUILD)/overlay.json
	@sed $(EDIT_SCHEDULER) $(GO_ROOT)/src/runtime/proc.go > $(BUILD)/proc.go.edited
	@test $$(diff $(GO_ROOT)/src/runtime/proc.go $(BUILD)/proc.go.edited | grep -c '^>') = 3 || \
		{ echo "EDIT_SCHEDULER does not fit $(GO_ROOT); see docs/embedding.md" >&2; exit 1; }
	CGO_ENABLED=1 GOEXPERIMENT=nodwarf5 $(LIBRARY_GO) build -buildmode=c-shared -trimpath $(GO_FLAGS) \
		-overlay=$(BUILD)/overlay.json -ldflags="$(GO_LDFLAGS)" -o $@ ./cmd/libthreadshim
	@rm -f $(BUILD)/libthreadshim*.h $(BUILD)/overlay.json $(BUILD)/proc.go.edited

$(LIBRARY): $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# The test packages copy this build, so that each need not make its own.
test: $(LIBRARY)
test: export THREADSHIM_TEST_BUILD := $(abspath $(BUILD))

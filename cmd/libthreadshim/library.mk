# How the standalone library is built.

# Go's signal-based preemption would take SIGURG from the host.
GO_LDFLAGS := -X=runtime.godebugDefault=asyncpreemptoff=1 \
	-extldflags=-Wl,-soname,$(SONAME),--version-script=$(CURDIR)/packaging/threadshim.map,-z,now

# Go knows best whether anything changed. valgrind 3.19 cannot read Go's DWARF 5.
$(BUILD)/$(SONAME): FORCE
	CGO_ENABLED=1 GOEXPERIMENT=nodwarf5 $(GO) build -buildmode=c-shared -trimpath $(GO_FLAGS) \
		-ldflags='$(GO_LDFLAGS)' -o $@ ./cmd/libthreadshim
	@rm -f $(BUILD)/libthreadshim*.h

$(LIBRARY): $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

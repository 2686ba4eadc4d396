# The long form of the soak test; soak_test.go runs a short one.

SOAK_THREADS ?= 1000000
SOAK_SOURCES := $(addprefix tests/faults/testdata/,soak.c ways.c) $(addprefix tests/hosts/support/,check.c usage.c)

.PHONY: soak

$(BUILD)/soak: $(SOAK_SOURCES) $(LIBRARY)
	$(CC) $(CFLAGS) $(WARNINGS) -D_GNU_SOURCE -Itests/hosts/support -Iinclude/threadshim/win32 $(SOAK_SOURCES) -o $@ $(LINK_THREADSHIM)

# Without glibc's caches the heap can be compared to the byte. Planned failures are reported.
soak: private SHELL := bash -o pipefail
soak: $(BUILD)/soak ## run SOAK_THREADS threads (a million), and check that nothing grows
	GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1:glibc.pthread.stack_cache_size=0 \
		$< soak $(SOAK_THREADS) 2>&1 | sed -u -E '/ failed: (as planned|a finalizer ended its thread)$$/d'

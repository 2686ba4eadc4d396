# The benchmark's programs: one for each peer, in $(BENCH). See bench/README.md.

BENCH := $(BUILD)/bench
BENCH_SHARED := $(BENCH)/main.o $(BENCH)/works.o
BENCH_CFLAGS = $(CFLAGS) $(WARNINGS) -D_GNU_SOURCE -pthread -DPROGRAMS='"$(abspath $(BENCH))"'
JDK ?= /usr/lib/jvm/default-java

# The peers that are installed. The driver names the others.
bench_if = $(shell { $(2); } >/dev/null 2>&1 && echo $(1))
BENCH_PROGRAMS ?= threadshim pthreads bare pool channels \
	$(call bench_if,stdthread,command -v $(CXX)) \
	$(call bench_if,libuv,pkg-config libuv) \
	$(call bench_if,cpython,pkg-config python3-embed) \
	$(call bench_if,boehm,pkg-config bdw-gc) \
	$(call bench_if,jni,test -e $(JDK)/include/jni.h) \
	$(call bench_if,mono,pkg-config mono-2 && command -v mcs)

bench_package = $(shell pkg-config --cflags --libs $(1))
bench_threadshim = -Iinclude -Iinclude/threadshim/win32 -DTHREADSHIM_NO_CRT_REDIRECT \
	-L$(BUILD) -lthreadshim -Wl,-rpath,'$$ORIGIN/..'
bench_libuv = $(call bench_package,libuv)
bench_cpython = $(call bench_package,python3-embed) \
	-DPYTHON_HOME='"$(shell pkg-config --variable=prefix python3-embed)"'
bench_boehm = $(call bench_package,bdw-gc)
bench_jni = -I$(JDK)/include -I$(JDK)/include/linux -L$(JDK)/lib/server -ljvm -Wl,-rpath,$(JDK)/lib/server
bench_mono = $(call bench_package,mono-2)

# Flags for the driver, such as ARGS='-rows serial'. Only a run without any redraws the chart.
bench: ARGS = -chart docs/performance.svg

.PHONY: bench bench-programs

bench: ## compare speed and size with the peers, and draw docs/performance.svg (3 minutes)
	@$(MAKE) -s --no-print-directory bench-programs >&2
	@$(GO) run ./bench -programs $(BENCH) $(ARGS)

bench-programs:
	@$(MAKE) -s --no-print-directory $(addprefix $(BENCH)/,$(BENCH_PROGRAMS))

$(BENCH_SHARED): $(BENCH)/%.o: bench/workloads/%.c bench/workloads/bench.h
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -c $< -o $@

$(BENCH)/%: bench/workloads/%.c $(BENCH_SHARED)
	$(CC) $(BENCH_CFLAGS) $< $(BENCH_SHARED) -o $@ $(bench_$*)

$(BENCH)/stdthread: bench/workloads/stdthread.cpp $(BENCH_SHARED)
	$(CXX) -std=c++20 $(BENCH_CFLAGS) -Wno-missing-field-initializers $^ -o $@

$(BENCH)/pool $(BENCH)/channels: FORCE
	$(GO) build -o $@ ./bench/workloads/$(@F)

$(BENCH)/threadshim: $(LIBRARY)
$(BENCH)/jni: $(BENCH)/Calls.class
$(BENCH)/mono: $(BENCH)/Calls.dll

$(BENCH)/Calls.class: bench/workloads/Calls.java | $(BENCH_SHARED)
	$(JDK)/bin/javac -d $(@D) $<

$(BENCH)/Calls.dll: bench/workloads/Calls.cs | $(BENCH_SHARED)
	mcs -optimize -target:library -out:$@ $<

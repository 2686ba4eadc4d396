# `make help` lists the targets.

GO ?= go
BUILD ?= build
SONAME := libthreadshim.so.1
LIBRARY := $(BUILD)/libthreadshim.so
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
LINK_THREADSHIM := -Iinclude -pthread -L$(BUILD) -lthreadshim -Wl,-rpath,'$$ORIGIN'
DIR ?= $(shell $(GO) env GOROOT)/src

C_SOURCES = $(shell git ls-files -co --exclude-standard '*.c' '*.h' '*.cpp' '*.hpp')

.PHONY: all demo test lint format deps clean help FORCE

all: $(LIBRARY) ## build build/libthreadshim.so

include cmd/libthreadshim/library.mk packaging/install.mk packaging/abi/abi.mk
include bench/bench.mk tests/faults/soak.mk tests/windows/wine.mk

$(BUILD)/wordcount: examples/wordcount/wordcount.c $(LIBRARY)
	$(CC) $(CFLAGS) $(WARNINGS) $< -o $@ $(LINK_THREADSHIM)

demo: $(BUILD)/wordcount ## count the words under DIR, a thread a file
	$< "$(DIR)"

test: ## run every test
	$(GO) test -count=1 -p=4 -timeout=14m ./...
	$(GO) test -count=1 -race -short ./thread/...

lint: ## run the linters
	GO='$(GO)' .ci/lint

format: ## format the Go and C sources
	gofmt -w .
	clang-format -i $(C_SOURCES)

deps: ## install the Debian packages that the tests and linters use (needs root)
	packaging/install-deps.sh packaging/test-packages.txt

clean: ## remove build/
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

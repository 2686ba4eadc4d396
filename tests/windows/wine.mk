# Records what the Windows programs print under Wine, for the tests to compare with.
# Needs the Debian packages wine, wine64 and g++-mingw-w64-x86-64-win32.

WINE_DIR := $(abspath $(BUILD))/wine
WINE_SOURCES := $(wildcard tests/windows/testdata/programs/*.c tests/windows/testdata/programs/*.cpp) \
	examples/primes/primes.c
MINGW := x86_64-w64-mingw32

.PHONY: record-wine

# The default runtime, msvcrt, ignores _configthreadlocale.
record-wine: ## record the Windows programs' output under Wine
	mkdir -p $(WINE_DIR)
	$(MINGW)-gcc -dumpspecs | sed 's/-lmsvcrt/-lucrt/g' > $(WINE_DIR)/ucrt.specs
	set -e; for source in $(WINE_SOURCES); do \
		name=$$(basename $${source%.*}); \
		case $$source in *.cpp) compiler=g++ ;; *) compiler=gcc ;; esac; \
		$(MINGW)-$$compiler -specs=$(WINE_DIR)/ucrt.specs -D_UCRT -D__MSVCRT_VERSION__=0xE00 \
			-D_WIN32_WINNT=0xA00 -O1 $(WARNINGS) -static $$source -o $(WINE_DIR)/$$name.exe; \
		code=0; LC_ALL=C WINEPREFIX=$(WINE_DIR)/prefix WINEDEBUG=-all \
			timeout 300 wine $(WINE_DIR)/$$name.exe > $(WINE_DIR)/output || code=$$?; \
		{ tr -d '\r' < $(WINE_DIR)/output; echo "exit code $$code"; } > tests/windows/testdata/wine/$$name.txt; \
	done

#!/usr/bin/env bash
# describe.sh LIBRARY FOLDER: writes libthreadshim.abi and constants.txt, which describe the C ABI.
#
# The library says which functions exist, and the headers what their types are. Its own debug
# information would not do: gcc leaves out functions that it merged, and abidiff silently skips a
# source file that has the name of another. So abidw reads a probe with a pointer to each function.
set -euo pipefail
export LC_ALL=C
library=$1 out=$2

{
    printf '#include <%s>\n' threadshim.h windows.h process.h mbstring.h
    nm -D --defined-only "$library" | sed -nE 's/.* T (\w+)@.*/\1/p' |
        sed -E 's/^(threadshim_([A-Z_].*)|(.*))$/__typeof__(\2\3) *abi_&;/'
} | gcc -g -shared -fPIC -Iinclude -Iinclude/threadshim/win32 -xc - -o "$out/abi-probe.so"
abidw --no-architecture --no-elf-needed --no-corpus-path --no-comp-dir-path --no-show-locs \
    --type-id-style hash --out-file "$out/libthreadshim.abi" "$out/abi-probe.so"

# No function's type mentions the enumerators, or the macros that stand for a number.
find include -name '*.h' -exec gcc -w -fpreprocessed -dD -E -P {} + |
    grep -oP '\b[A-Z]\w* = [^,;}]*[^,;} ]|^#define \K\w+ [^"{]*\b\d[^"{]*$' | sort -u >"$out/constants.txt"

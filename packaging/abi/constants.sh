#!/usr/bin/env bash
# constants.sh HEADER...: prints the enumerators and the macros that stand for a number.
set -euo pipefail
for header; do
    gcc -w -fpreprocessed -dD -E -P "$header" # drops the comments and expands nothing
done | grep -oP '\b[A-Z]\w* = [^,;}]*[^,;} ]|^#define \K\w+ [^"{]*\b\d[^"{]*$' | LC_ALL=C sort -u

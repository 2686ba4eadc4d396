#!/bin/sh
# Installs the Debian packages named in the given list, if any is missing. Needs root for that.
set -eu
packages=$(sed 's/#.*//' "$1")
# shellcheck disable=SC2086 # one word a package
if ! dpkg -s $packages >/dev/null 2>&1; then
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages
fi

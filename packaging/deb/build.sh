#!/bin/sh
# build.sh ROOT OUTPUT VERSION ARCH MAINTAINER: makes a .deb of the tree that is staged in ROOT.
set -eu
umask 022
root=$1 output=$2 version=$3 arch=$4 maintainer=$5

glibc=$(readelf -V "$root"/usr/lib/*/libthreadshim.so | grep -o 'GLIBC_[0-9.]\+' | sort -V | tail -n 1)
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<END
Package: threadshim
Version: $version
Architecture: $arch
Maintainer: $maintainer
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: libc6 (>= ${glibc#GLIBC_}), libgcc-s1
Section: libs
Priority: optional
Description: native threads with a managed life
 Each thread gets a guarded stack and its own C-runtime state, and gives both
 back however it ends. This package holds the shared library, its headers, the
 pkg-config and CMake files, and the manual.
END
echo "libthreadshim ${version%%.*} threadshim (>= $version)" >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
dpkg-deb --build --root-owner-group -Zgzip "$root" "$output"

#!/usr/bin/env bash
# deb.sh FOLDER VERSION: packs what is installed in FOLDER/debian/smemplan, and leaves the package
# beside FOLDER. Its Maintainer is DEBFULLNAME and DEBEMAIL, or else git's user, or else this login.
set -euo pipefail
umask 022
version=$2

if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "make deb needs dpkg-shlibdeps: sudo apt-get install dpkg-dev" >&2
    exit 1
fi
name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || id -un)}
email=${DEBEMAIL:-$(git config user.email 2>/dev/null || echo "$(id -un)@$(uname -n)")}

cd "$1"
root=debian/smemplan
programs=("$root"/usr/bin/smemplan "$root"/usr/lib/libsmemplan.so.*)
strip --strip-unneeded --remove-section=.comment "${programs[@]}"
strip --strip-debug "$root"/usr/lib/libsmemplan.a
gzip -9n "$root"/usr/share/man/man*/*

# dpkg-shlibdeps insists on a source package's control file, though it needs nothing from it.
mkdir "$root/DEBIAN"
touch debian/control
depends=$(dpkg-shlibdeps -O "${programs[@]}")
# scan opens these when a file first needs one, so dpkg-shlibdeps cannot see them.
loaded_late="libzstd1, liblz4-1, libarchive13t64 | libarchive13"

cat >"$root/DEBIAN/control" <<END
Package: smemplan
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $name <$email>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, $loaded_late
Suggests: libcjson-dev
Section: devel
Priority: optional
Description: shared memory and occupancy planner for CUDA kernels
 Packs a kernel's shared memory buffers by lifetime, says which GPUs the
 result fits and at what occupancy, and writes one header for host and device.
 Reads the same figures from binaries, wheels, logs and Triton caches.
 It needs no GPU, driver or CUDA Toolkit, except to test a plan on a real GPU.
END
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libsmemplan ${programs[1]##*.} smemplan (>= $version)" >"$root/DEBIAN/shlibs"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$(dirname "$PWD")"

#!/bin/sh
# Two versions of the real OpenMW: this Debian's, installed, and that of Debian's unstable suite, unpacked (800 MB).
set -eu
root="$(cd "$(dirname "$0")/../.." && pwd)"
"$root/tests/install" openmw xvfb libgl1 libgl1-mesa-dri python3
sh "$root/../shared/tools/openmw-unpack" "$root/target/tools/openmw-unstable"

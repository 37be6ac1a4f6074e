#!/bin/sh
# Two independent readers of NIF files: PyFFI, and niftest from OpenMW.
set -eu
tools="$(cd "$(dirname "$0")/../.." && pwd)/target/tools"
mkdir -p "$tools"

# Later releases of PyFFI misread Morrowind's meshes.
if [ ! -d "$tools/pyffi/pyffi" ]; then
    python3 -m pip install --quiet --target "$tools/pyffi" pyffi==2.2.2 setuptools
fi

# Unpacked, not installed: the package is OpenMW's whole editor, and niftest needs only Boost.
if [ ! -x "$tools/openmw/usr/games/niftest" ]; then
    packages="$(mktemp -d)"
    trap 'rm -rf "$packages"' EXIT
    apt-cache show openmw-cs >/dev/null 2>&1 || apt-get update -qq
    boost="$(apt-cache depends openmw-cs | awk '$1 == "Depends:" && $2 ~ /^libboost/ { print $2 }')"
    # shellcheck disable=SC2086 # One word for each package.
    (cd "$packages" && apt-get download -qq openmw-cs $boost)
    for package in "$packages"/*.deb; do
        dpkg -x "$package" "$tools/openmw"
    done
fi

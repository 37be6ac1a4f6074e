#!/bin/sh
# The real Quake 3 engine, a screen for it, and OpenArena's shaders and images (about 425 MB).
set -eu
packages="ioquake3 openarena xvfb libgl1 libgl1-mesa-dri python3"
# shellcheck disable=SC2086 # One word for each package.
if ! dpkg -s $packages >/dev/null 2>&1; then
    apt-get update -qq
    apt-get install -y --no-install-recommends $packages
fi

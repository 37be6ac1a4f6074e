#!/bin/sh
# Installs a software Vulkan adapter for the GPU tests, and the Khronos tools that judge our shaders.
set -eu
packages="mesa-vulkan-drivers libvulkan1 glslang-tools spirv-tools"
# shellcheck disable=SC2086 # The list is meant to be split.
if ! dpkg --status $packages >/dev/null 2>&1; then
    apt-get update
    apt-get install -y --no-install-recommends $packages
fi

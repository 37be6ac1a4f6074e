#!/bin/sh
# Installs mdx-m3-viewer, the independent reader that the StarCraft II tests ask about our models.
set -eu
tools="$(dirname "$0")/../../target/tools/sc2"
if ! command -v npm >/dev/null; then
    "$(dirname "$0")/../../tests/install" nodejs npm
fi
if [ ! -d "$tools/node_modules/mdx-m3-viewer" ]; then
    mkdir -p "$tools"
    npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund mdx-m3-viewer@5.12.0
fi

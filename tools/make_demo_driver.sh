#!/bin/sh
# Train the network that ships as `demo`. Run from the repository's root.
set -eu
world=$(mktemp -d)
trap 'rm -r "$world"' EXIT
roadsight simulate -o "$world/world" --minutes 10 --seed 1
roadsight driver train "$world/world" -o src/roadsight/driver/demo.safetensors --epochs 3 --device cpu

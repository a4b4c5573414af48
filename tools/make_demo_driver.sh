#!/bin/sh
# Train the network that ships as `demo`. Run from the repository's root.
set -eu
world=$(mktemp -d)
trap 'rm -r "$world"' EXIT
roadsight simulate -o "$world/usual" --minutes 7 --seed 1
# Faster and shuffled clips look like fast driving, so the network has to have seen some.
roadsight simulate -o "$world/fast" --minutes 4 --seed 11 --pace 2.5
roadsight driver train "$world/usual" "$world/fast" -o src/roadsight/driver/demo.safetensors \
    --epochs 3 --device cpu

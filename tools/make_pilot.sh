#!/bin/sh
# Train the network that ships as `pilot`. Run from the repository's root.
set -eu
roads=$(mktemp -d)
trap 'rm -r "$roads"' EXIT
# Each seed has its own sky, ground and asphalt, so many short logs teach more than one long one.
for seed in 1 2 3 4 5 6 7 8 9 10 11 12; do
    roadsight simulate --road -o "$roads/road-$seed" --minutes 1.5 --seed "$seed"
done
roadsight driver train "$roads"/road-* -o src/roadsight/driver/pilot.safetensors \
    --height 48 --width 84 --epochs 5 --device cpu

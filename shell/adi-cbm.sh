#!/usr/bin/env bash
# Train at each speed of the adi-cbm rig and diagnose the others, from its original CSV files.
# The first half of each target recording is the unlabelled pool, and the second half the test.
# Usage: shell/adi-cbm.sh [FOLDER]   (default: $ROTORKIT_DATA/adi-cbm)
set -euo pipefail
folder=${1:-${ROTORKIT_DATA:?name the folder, or set ROTORKIT_DATA}/adi-cbm}
speeds=${SPEEDS:-1200 1800 2400}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

rotorkit import "$folder" --layout adi | rotorkit features -o "$work/all.h5"
for rpm in $speeds; do
  rotorkit select "$work/all.h5" --where "rpm=$rpm" -o "$work/$rpm.h5"
  rotorkit pretrain "$work/$rpm.h5" -o "$work/model-$rpm.h5"
  rotorkit split "$work/$rpm.h5" --by time --fraction 0.5 \
    --train "$work/pool-$rpm.h5" --test "$work/test-$rpm.h5"
done
for source in $speeds; do
  for target in $speeds; do
    [ "$source" != "$target" ] || continue
    rotorkit adapt "$work/model-$source.h5" "$work/pool-$target.h5" |
      rotorkit evaluate - "$work/test-$target.h5" -o "$work/result-$source-$target.h5" >/dev/null
  done
done
rotorkit report "$work"/result-*.h5 --format "${FORMAT:-text}"

#!/usr/bin/env bash
# Train at each speed of the adi-cbm rig and diagnose the others, from its original CSV files.
# The first half of each target recording is the unlabelled pool, and the second half the test.
# Usage: shell/adi-cbm.sh [FOLDER]   (default: $ROTORKIT_DATA/adi-cbm)
set -euo pipefail
folder=${1:-${ROTORKIT_DATA:?name the folder, or set ROTORKIT_DATA}/adi-cbm}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

rotorkit import "$folder" --layout adi | rotorkit features -o "$work/all.h5"
make -s -f "$(dirname "$0")/Makefile" RECORDINGS="$work/all.h5" OUT="$work" SPLIT_BY=time \
  VALUES="${SPEEDS:-1200 1800 2400}" REPORT="--format ${FORMAT:-text}"

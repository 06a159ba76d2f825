#!/usr/bin/env bash
# A simulated cracked rotor: diagnose one file, then train at one speed and predict at another.
# Usage: shell/demo.sh [FOLDER]      (default: out/demo)
set -euo pipefail

echo "== Diagnose a file, with no model: a simulated cracked shaft"
(cd "$(dirname "$0")/.." && rotorkit diagnose sample_data/crack_1750_1.csv --rpm 1750)

mkdir -p "${1:-out/demo}"
cd "${1:-out/demo}"

echo
echo "== Train at 1500 rpm: a simulated healthy shaft, and cracks of 1 to 5 mm"
rotorkit simulate healthy crack --rpm 1500 --takes 10 | rotorkit pretrain -o model.h5

echo "== Adapt to 1750 rpm, without labels"
rotorkit simulate healthy crack --rpm 1750 --takes 16 |
  rotorkit split --fraction 0.5 --train pool.h5 --test test.h5
rotorkit select pool.h5 --drop-labels | rotorkit adapt model.h5 -o adapted.h5

echo
echo "== Score on other mountings at 1750 rpm"
rotorkit evaluate adapted.h5 test.h5 -o result.h5

echo
echo "== A verdict on one new recording"
rotorkit simulate crack --severity 3 --rpm 1750 --takes 1 --seed 1 | rotorkit predict adapted.h5

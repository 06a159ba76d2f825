#!/usr/bin/env bash
# Rebuild the tables in docs/, taking real data from ROTORKIT_DATA (see shell/fetch-data.sh).
#
#   shell/tables.sh quick   check the floors and run both studies in small; docs/ stays as it is
#   shell/tables.sh full    rewrite all but the large-input tables; run it again to resume
#
# Work is kept in out/. Delete that folder after changing a model. Time `full` on an idle machine.
# The ImageNet rows need rotorkit's `imagenet` extra, and say "not measured" without it.
set -euo pipefail
cd "$(dirname "$0")/.."
profile=${1:-}
if [[ $profile != quick && $profile != full ]]; then
  echo "usage: $0 quick|full" >&2
  exit 2
fi
out=$PWD/out/$profile
[[ $profile == full ]] || rm -rf "$out"

python benchmarks/floors.py "$profile"
python benchmarks/accuracy.py "$profile"
make -s -j2 -C shell/crack-study PROFILE="$profile" OUT="$out/crack"
bash shell/simulation-study/run.sh "$profile" "$out/simulation"
[[ $profile == full ]] || exit 0

python benchmarks/holdout.py
python benchmarks/doc_tables.py docs/studies/crack.md study <"$out/crack/tables.md"
python benchmarks/doc_tables.py docs/studies/simulation.md study <"$out/simulation/tables.md"
bash shell/search-study.sh "$out/search" >"$out/search.md"
python benchmarks/doc_tables.py docs/studies/search.md search <"$out/search.md"
python benchmarks/shaft_speed.py >"$out/shaft-speed.md"
python benchmarks/doc_tables.py docs/studies/shaft-speed.md shaft-speed <"$out/shaft-speed.md"
python benchmarks/run.py

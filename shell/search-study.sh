#!/usr/bin/env bash
# Compare the genetic search, a random search and the manually tuned networks.
#
#   shell/search-study.sh FOLDER [RECORDINGS.h5 TEST_RPM]
#
# Each search tries the same number of candidates, none estimated dearer than cnn1d. Its best
# network is trained on the rows below TEST_RPM and scored, unadapted, on the rest, which no search
# saw. Without a file this uses adi-cbm under ROTORKIT_DATA, or else the simulated rig.
# Run it again to resume. SEEDS, POPULATION, GENERATIONS, EPOCHS and JOBS change its size.
set -euo pipefail

if [[ $# != 1 && $# != 3 ]]; then
    echo "usage: $0 FOLDER [RECORDINGS.h5 TEST_RPM]" >&2
    exit 2
fi
work=$1 rig=${2:-$1/rig.h5} test_rpm=${3:-2000}
read -ra seeds <<<"${SEEDS:-0 1 2 3 4}"
generations=${GENERATIONS:-5}
mkdir -p "$work"

# Run `rotorkit ARGUMENT... -o FILE`, unless FILE is there from an earlier run.
once() {
    local file=$1
    shift
    [[ -e $file ]] || rotorkit "$@" -o "$file"
}

if [[ $# == 1 && -d ${ROTORKIT_DATA:-}/adi-cbm ]]; then
    once "$rig" import "$ROTORKIT_DATA/adi-cbm" --layout adi
elif [[ $# == 1 ]]; then
    once "$rig" simulate healthy crack --rpm 1500 --rpm 1750 --rpm 2000
fi
once "$work/source.h5" select "$rig" --where "rpm_nominal<$test_rpm"
once "$work/test.h5" select "$rig" --where "rpm_nominal>=$test_rpm"

results=()
score() { # NAME SEED PRETRAIN_OPTION...
    local name=$1 seed=$2 stem=$work/$1-$2
    shift 2
    once "$stem.model.h5" pretrain "$work/source.h5" --seed "$seed" "$@"
    once "$stem.result.h5" evaluate "$stem.model.h5" "$work/test.h5" --name "$name" >/dev/null
    results+=("$stem.result.h5")
}

search() { # NAME SEED SEARCH_OPTION...
    local name=$1 seed=$2 file=$work/$1-$2.search.h5
    shift 2
    # One checkpoint serves a seed, so a candidate that two searches share is trained once.
    once "$file" ga-search "$work/source.h5" --seed "$seed" --checkpoint "$work/checkpoint-$seed.json" \
        --population "${POPULATION:-8}" --generations "$generations" --patience "$generations" \
        --max-cost 1 ${EPOCHS:+--epochs "$EPOCHS"} ${JOBS:+--jobs "$JOBS"} "$@"
    score "$name" "$seed" --search "$file"
}

for seed in "${seeds[@]}"; do
    score cnn1d "$seed" --model cnn1d ${EPOCHS:+--epochs "$EPOCHS"}
    score spectral-cnn "$seed" --model spectral-cnn ${EPOCHS:+--epochs "$EPOCHS"}
    search random "$seed" --from-scratch --newcomers 1
    search genetic "$seed" --from-scratch
    search genetic-from-presets "$seed"
done

echo '| search | seed | candidates | cut | best fitness | input | window | CPU (s) |'
echo '|---|--:|--:|--:|--:|---|--:|--:|'
for name in random genetic genetic-from-presets; do
    for seed in "${seeds[@]}"; do
        rotorkit export "$work/$name-$seed.search.h5" | awk -F, -v name="$name" -v seed="$seed" '
            NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
            { seconds += $at["seconds"]; cut += $at["state"] == "cut" }
            $at["state"] == "finished" && $at["fitness"] > best {
                best = $at["fitness"]; input = $at["input"] " | " $at["window"] }
            END { printf "| %s | %d | %d | %d | %.1f | %s | %.0f |\n", name, seed, NR - 1, cut, 100 * best, input, seconds }'
    done
done
echo
rotorkit report --format md "${results[@]}"

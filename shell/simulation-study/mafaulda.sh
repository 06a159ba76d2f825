#!/usr/bin/env bash
# The simulation paper's experiment on the Machinery Fault Database (MaFaulDa).
#
#   shell/simulation-study/mafaulda.sh FOLDER [ENCODER] [WORK]
#
# FOLDER holds normal/, imbalance/, horizontal-misalignment/ and underhang/, as they are downloaded.
# ENCODER is `builtin`, or a network such as published.h5 from run.sh. A cubic SVM tells the paper's
# nine classes apart, at all speeds. It is scored twice: on a tenth of the windows, drawn at random
# as in the paper, and on a tenth of the recordings. Run it again to resume, with the same inputs.
# The paper names neither its sensor nor its bearing: CHANNEL and BEARING choose others.
set -euo pipefail

if [[ ! -d ${1:-} ]]; then
  echo "usage: $0 FOLDER [ENCODER] [WORK]" >&2
  exit 2
fi
data=$1 encoder=${2:-builtin} bearing=${BEARING:-underhang}
channel=${CHANNEL:-${bearing}_radial}
work=${3:-out/mafaulda}/$bearing-$channel
run=$work/$(basename "$encoder" .h5)
mkdir -p "$run"

classes=(
  normal horizontal-misalignment/{0.5mm,2.0mm} imbalance/{10g,25g}
  "$bearing"/{ball_fault,outer_race}/{6g,35g}
)
files=()
for class in "${classes[@]}"; do
  files+=("$work/${class//\//-}.h5")
  label=${class//\//_}
  [[ -e ${files[${#files[@]} - 1]} ]] ||
    rotorkit import "$data/$class" --layout mafaulda |
    rotorkit select --channels "$channel" --set "label=${label/normal/healthy}" \
      -o "$work/${class//\//-}.h5"
done

[[ -e $run/features.h5 ]] ||
  rotorkit select "${files[@]}" | rotorkit embed "$encoder" -o "$run/features.h5"
for by in row group; do
  [[ -e $run/$by.h5 ]] && continue
  rotorkit split "$run/features.h5" --by $by --fraction 0.1 \
    --train "$run/train.h5" --test "$run/test.h5"
  rotorkit pretrain "$run/train.h5" --model cubic-svm |
    rotorkit evaluate - "$run/test.h5" --allow-leak --task MaFaulDa --name "split by $by" \
      -o "$run/$by.h5" >/dev/null
done
rotorkit report "$run/row.h5" "$run/group.h5" --metric accuracy

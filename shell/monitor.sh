#!/bin/sh
# Watch a machine with a model: an example of `rotorkit monitor`, which does all the work.
set -u

usage() {
    cat <<'END'
usage: monitor.sh MODEL [OPTION...] [-- OPTIONS FOR `rotorkit acquire`]

  --expect LABEL     the verdict that counts as ok (default: healthy)
  --alarm N/M        alarm while N of the last M takes are not ok (default: 3/5)
  --hook COMMAND     run by sh when the alarm comes on, with the JSON line on standard input
  --interval S       seconds to wait between takes (default: 60)
  --count N          stop after N takes (default: never)
  --folder DIR       where the takes are kept (default: takes)
  --discard-ok       delete each take that was ok
  --trust-rotation   give a verdict even when no shaft speed shows in the take
  --grow-crack MM    with --device sim: start healthy, and deepen a crack by MM a take, up to 5

Example: monitor.sh model.h5 --hook 'mail -s alarm me' -- --rpm 1750
Exits 10 after --count takes if the alarm came on, and otherwise 0.
END
}

refuse() {
    printf 'monitor.sh: %s\n' "$1" >&2
    exit 2
}

# Move each argument from the front of the list to its back, as the command spells it.
left=$# model='' rotation=--require-rotation dashes=--
while [ $left -gt 0 ]; do
    word=$1
    shift
    left=$((left - 1))
    if [ -z "$dashes" ]; then set -- "$@" "$word"; continue; fi
    case $word in
        --expect | --alarm | --hook | --interval | --count | --folder | --grow-crack)
            [ $left -gt 0 ] || refuse "$word needs a value"
            case $word=$1 in --count=*[!0-9]*) refuse "--count takes a whole number, not '$1'" ;; esac
            set -- "$@" "$word=$1"
            shift
            left=$((left - 1)) ;;
        --discard-ok) set -- "$@" "$word" ;;
        --trust-rotation) rotation='' ;;
        -h | --help) usage; exit 0 ;;
        --) set -- "$@" --; dashes='' ;;
        -*) refuse "no option named $word; those for acquire go after --" ;;
        *) [ -z "$model" ] || refuse "name one model, not '$model' and '$word'"; model=$word ;;
    esac
done

[ -n "$model" ] || refuse "name a model; see --help"
command -v rotorkit > /dev/null || refuse "rotorkit is not on the PATH; activate its environment"
exec rotorkit monitor --model "$model" --strict --alarm 3/5 --json --acquire "$@" $dashes $rotation

#!/bin/sh
# Watch a machine: record a take, diagnose it, print one line of JSON, and repeat.
set -u

usage() {
    cat <<'END'
usage: monitor.sh MODEL [OPTION...] [-- OPTIONS FOR `rotorkit acquire`]

  --expect LABEL     the verdict that counts as ok (default: healthy)
  --alarm N/M        alarm while N of the last M takes are not ok (default: 3/5)
  --hook COMMAND     run by sh when the alarm comes on, with the JSON line on standard input
  --interval S       whole seconds to wait between takes (default: 60)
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

whole() {
    case $2 in
        '' | *[!0-9]* | 0?* | ??????????*) refuse "$1 takes a whole number, not '$2'" ;;
    esac
}

model='' expect=healthy rule=3/5 hook='' interval=60 count=0 folder=takes
discard=false rotation=--require-rotation growth=''
while [ $# -gt 0 ]; do
    case $1 in
        --expect | --alarm | --hook | --interval | --count | --folder | --grow-crack)
            [ $# -ge 2 ] || refuse "$1 needs a value" ;;
    esac
    case $1 in
        --expect) expect=$2; shift ;;
        --alarm) rule=$2; shift ;;
        --hook) hook=$2; shift ;;
        --interval) interval=$2; shift ;;
        --count) count=$2; shift ;;
        --folder) folder=$2; shift ;;
        --grow-crack) growth=$2; shift ;;
        --discard-ok) discard=true ;;
        --trust-rotation) rotation='' ;;
        -h | --help) usage; exit 0 ;;
        --) shift; break ;;
        -*) refuse "no option named $1; those for acquire go after --" ;;
        *) [ -z "$model" ] || refuse "name one model, not '$model' and '$1'"; model=$1 ;;
    esac
    shift
done

[ -n "$model" ] || refuse "name a model; see --help"
needed=${rule%/*} window=${rule#*/}
whole "--alarm N/M" "$needed"
whole "--alarm N/M" "$window"
whole --interval "$interval"
whole --count "$count"
[ "$needed" -ge 1 ] && [ "$needed" -le "$window" ] || refuse "--alarm N/M needs N from 1 to M"
case $growth in
    *[!0-9.]* | *.*.* | .) refuse "--grow-crack takes millimetres, such as 0.5, not '$growth'" ;;
esac
command -v rotorkit > /dev/null || refuse "rotorkit is not on the PATH; activate its environment"
rotorkit info "$model" > /dev/null || exit 1
mkdir -p -- "$folder" || exit 1
sleeper=''
trap '[ -z "$sleeper" ] || kill "$sleeper"; exit 130' INT TERM

# Set $status and $verdict from one new take. Only a verdict that was expected is ok.
examine() {
    fault=''
    if [ -n "$growth" ]; then
        fault=$(LC_ALL=C awk -v mm="$growth" -v n="$take" \
            'BEGIN { d = mm * (n - 1); print "--fault=" (d ? "crack:" (d < 5 ? d : 5) : "healthy") }')
    fi
    verdict=''
    rotorkit acquire "$@" $rotation $fault --takes 1 -o "$file" >&2 &&
        verdict=$(rotorkit predict "$model" "$file" --json --expect "$expect")
    case $? in
        0) status=ok ;;
        10) status=fault ;;
        11) status=no-verdict ;;
        2) exit 2 ;;  # wrong options will not mend themselves
        *) status=error ;;
    esac
}

take=0 recent='' announced=false code=0
while :; do
    take=$((take + 1))
    now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
    file=$folder/$(echo "$now" | tr -d :)_$$_$take.h5
    examine "$@"

    # One mark for each of the last M takes: x for not ok.
    if [ $status = ok ]; then recent=$recent.; else recent=${recent}x; fi
    [ ${#recent} -le "$window" ] || recent=${recent#?}
    marks=$(echo "$recent" | tr -d .)
    if [ ${#marks} -ge "$needed" ]; then alarm=true code=10; else alarm=false announced=false; fi

    line=$(printf '{"time": "%s", "take": %d, "status": "%s", "not_ok": %d, "alarm": %s, "verdict": %s}' \
        "$now" $take $status ${#marks} $alarm "${verdict:-null}")
    printf '%s\n' "$line"
    if $alarm && ! $announced && [ -n "$hook" ]; then
        if printf '%s\n' "$line" | sh -c "$hook" >&2; then
            announced=true
        else
            echo "monitor.sh: the hook failed; it runs again after the next take" >&2
        fi
    fi
    if $discard && [ $status = ok ]; then rm -f -- "$file"; fi

    [ $take -ne "$count" ] || exit $code
    # In the background, so that a signal need not wait for it.
    sleep "$interval" > /dev/null 2>&1 &
    sleeper=$!
    wait $sleeper
    sleeper=''
done

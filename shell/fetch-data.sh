#!/bin/sh
# Download the public data sets into ROTORKIT_DATA, checking every file's SHA-256.
# Run it in the environment in which rotorkit is installed.
#
#   ROTORKIT_DATA=~/rotorkit-data shell/fetch-data.sh [SET...]
set -eu
exec "${PYTHON:-python3}" "$(dirname "$0")/fetch_data.py" "$@"

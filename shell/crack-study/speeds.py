"""Print the stated speeds in a file of recordings, in rpm."""

import sys

import rotorkit
from rotorkit.data.recordings import nominal_rpm

try:
    recordings = rotorkit.load(sys.argv[1], "recordings")
except (rotorkit.RotorkitError, OSError) as error:
    sys.exit(str(error))
print(*(f"{rpm:g}" for rpm in sorted(set(nominal_rpm(recordings.meta))) if rpm > 0))

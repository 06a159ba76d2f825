"""``info``: what a file holds, how far to trust it, and how it was made."""

from typing import Any

from rotorkit.data.machine_history import MachineHistory
from rotorkit.io.store import Container
from rotorkit.report.summary import summarise


def info(item: Container | MachineHistory) -> dict[str, Any]:
    """A summary of any container, in JSON's types.

    Every kind has ``kind``, ``rows``, ``labels`` (counts), ``channels`` (names), ``warnings`` and
    ``history``. Rows add ``inventory`` (label by speed) and ``quality``; recordings add
    ``recordings``, their metadata.
    """
    return summarise(item)

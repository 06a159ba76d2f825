"""What a running device gives."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np


class Sampler(Protocol):
    """A running device. ``rate_hz`` is the rate it really uses; ``facts`` go with every take."""

    rate_hz: float
    facts: dict[str, Any]

    def blocks(self, samples: int) -> Iterator[np.ndarray]:
        """The next ``samples``, as (channels, time) blocks. Any break in them is an error."""

    def settle(self, least_s: float) -> list[str]:
        """Wait for the sensors after switching on. Returns the channels that never settled."""

    def discard(self, seconds: float) -> None:
        """Let this much time go by."""

    def overloaded(self) -> list[str]:
        """The sensors that left their range since this was last asked, if the device knows."""

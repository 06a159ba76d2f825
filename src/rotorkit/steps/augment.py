"""``augment``: noisy copies, and virtual sensors around the shaft."""

from collections.abc import Sequence
from dataclasses import replace

from rotorkit.data.checks import need_signals
from rotorkit.data.history import logged
from rotorkit.data.samples import SameRows
from rotorkit.errors import UsageError
from rotorkit.learn.augmentation import parse_ratios_db, with_copies


def augment(
    rows: SameRows,
    *,
    snr: str | float | Sequence[float] = (),
    virtual_sensors: int = 0,
    pair: Sequence[str] | None = None,
    seed: int = 0,
) -> SameRows:
    """Follow each recording or window by its copies, which keep its lineage.

    ``snr`` adds a copy with white noise for each ratio in dB: numbers, or text such as ``31:40``,
    ``10:30:5`` or ``20,30``. The ratio is to each channel's own variance.

    ``virtual_sensors`` adds M copies with the X/Y pair turned by θ = mπ/M, for m from 1 to M:
    x' = x·cos θ + y·sin θ and y' = y·cos θ − x·sin θ. ``pair`` names the two channels, unless
    they were imported as a pair. With both options, every turned copy gets every noise.
    """
    need_signals(rows)
    ratios_db = parse_ratios_db(snr)
    if virtual_sensors < 0 or not (ratios_db or virtual_sensors):
        raise UsageError("give `snr=`, or `virtual_sensors=` with a count of 1 or more")
    if pair and not virtual_sensors:
        raise UsageError("`pair=` goes with `virtual_sensors=`")
    history = logged(
        "augment", rows, snr_db=ratios_db, virtual_sensors=virtual_sensors, pair=pair, seed=seed
    )
    return replace(with_copies(rows, ratios_db, virtual_sensors, pair, seed), history=history)

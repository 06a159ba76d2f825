"""The zones of ISO 20816-3, for velocity RMS on the bearing housings of industrial machines."""

from bisect import bisect_left

#: The boundaries A/B, B/C and C/D in mm/s. Group 1 is above 300 kW, and group 2 from 15 to 300 kW.
BOUNDARIES_MM_S = {
    "group1-rigid": (2.3, 4.5, 7.1),
    "group1-flexible": (3.5, 7.1, 11.0),
    "group2-rigid": (1.4, 2.8, 4.5),
    "group2-flexible": (2.3, 4.5, 7.1),
}
ZONES = {
    "A": "as new",
    "B": "fit for long-term running",
    "C": "fit for a limited time",
    "D": "likely to cause damage",
}
#: Above this is zone D, whatever the class.
ALWAYS_TOO_MUCH_MM_S = max(boundaries[-1] for boundaries in BOUNDARIES_MM_S.values())
SCOPE_RPM = (120, 30_000)


def zone(velocity_mm_s: float | None, rpm: float | None, machine: str | None) -> str:
    """The zone's letter; empty without a velocity or a class, or at a speed out of scope."""
    if velocity_mm_s is None or not machine or (rpm and not SCOPE_RPM[0] <= rpm <= SCOPE_RPM[1]):
        return ""
    return list(ZONES)[bisect_left(BOUNDARIES_MM_S[machine], velocity_mm_s)]

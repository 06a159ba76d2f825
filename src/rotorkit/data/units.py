"""Units of the quantities that sensors measure."""

from rotorkit.errors import UsageError

UNKNOWN = "unknown"
STANDARD_GRAVITY = 9.80665

#: The SI unit of each quantity.
SI_UNITS = {
    "acceleration": "m/s2",
    "velocity": "m/s",
    "displacement": "m",
    "voltage": "V",
    "pressure": "Pa",
    "force": "N",
    UNKNOWN: UNKNOWN,
}

#: Each unit's quantity, and its size in that quantity's SI unit.
UNITS = {unit: (quantity, 1.0) for quantity, unit in SI_UNITS.items()} | {
    "g": ("acceleration", STANDARD_GRAVITY),
    "mg": ("acceleration", STANDARD_GRAVITY / 1000),
    "ug": ("acceleration", STANDARD_GRAVITY / 1e6),
    "cm/s2": ("acceleration", 1e-2),
    "ft/s2": ("acceleration", 0.3048),
    "mm/s2": ("acceleration", 1e-3),
    "in/s2": ("acceleration", 0.0254),
    "mm/s": ("velocity", 1e-3),
    "cm/s": ("velocity", 1e-2),
    "ft/s": ("velocity", 0.3048),
    "um/s": ("velocity", 1e-6),
    "in/s": ("velocity", 0.0254),
    "mm": ("displacement", 1e-3),
    "cm": ("displacement", 1e-2),
    "um": ("displacement", 1e-6),
    "in": ("displacement", 0.0254),
    "mil": ("displacement", 25.4e-6),
    "mV": ("voltage", 1e-3),
    "uV": ("voltage", 1e-6),
}

_PREFIXES = {"milli": "mg", "micro": "ug"}
_SPELLINGS = {unit.lower(): unit for unit in UNITS} | {
    "": UNKNOWN,
    "gs": "g",
    "gal": "cm/s2",
    **{f"{word}{mark}g": unit for word, unit in _PREFIXES.items() for mark in ("", "-", "_")},
    "mm/s/s": "mm/s2",
    "thou": "mil",
    "g's": "g",
    "m/s/s": "m/s2",
    "mps2": "m/s2",
    "ms-2": "m/s2",
    "ips": "in/s",
    "mils": "mil",
    "micron": "um",
    "microns": "um",
    "volt": "V",
    "volts": "V",
    "pascal": "Pa",
    "pascals": "Pa",
    "newtons": "N",
}
_PLAIN = str.maketrans({"²": "2", "µ": "u", "μ": "u", "^": None, "*": None, " ": None})


def find_unit(text: str) -> str | None:
    """The unit that ``text`` spells (``m/s²`` gives ``m/s2``), or None if it is not a unit."""
    return _SPELLINGS.get(text.translate(_PLAIN).lower().replace("sec", "s"))


def parse_unit(text: str) -> str:
    """The unit that ``text`` spells, or an error that lists the units known."""
    unit = find_unit(text)
    if unit is None:
        raise UsageError(f"no unit named {text!r}; choose from {', '.join(UNITS)}")
    return unit

"""The defect orders of a rolling bearing, from its geometry, its designation or the user's text."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from rotorkit.errors import UsageError

#: Balls, ball diameter and pitch diameter in mm, as commonly built. Only the outside of a bearing
#: is standard: makers differ, by about 1% in the orders and sometimes by a ball.
DESIGNATIONS = {
    "6004": (9, 6.35, 31.0),
    "6005": (10, 6.35, 36.0),
    "6202": (8, 5.953, 25.0),
    "6203": (8, 6.747, 28.5),
    "6204": (8, 7.938, 33.5),
    "6205": (9, 7.94, 39.04),
    "6206": (9, 9.525, 46.0),
    "6207": (9, 11.112, 53.5),
    "6208": (9, 12.0, 60.0),
    "6210": (10, 12.7, 70.0),
    "6306": (8, 12.3, 52.0),
    "6307": (8, 13.494, 57.5),
    "6308": (8, 15.081, 65.0),
    "6309": (8, 17.462, 72.5),
    "6310": (8, 19.05, 80.0),
    "6311": (8, 20.638, 87.5),
    "6312": (8, 22.225, 95.0),
    "ER12K": (8, 7.938, 33.5),
    "ER16K": (9, 7.938, 38.5),
}

_FORMS = (
    "give orders ('bpfo=3.585 bpfi=5.415 bsf=2.357 ftf=0.398'), geometry ('balls=9 ball_mm=7.94 "
    f"pitch_mm=39.04 contact_deg=0'), or one of {', '.join(DESIGNATIONS)}"
)
_PAIR = re.compile(r"(\w+)\s*[=:]\s*(\d*[.,]?\d+)[xX]?[\s,;]*")
_DESIGNATION = re.compile(r"(?<!\d)(ER\d\dK|\d{4})(?!\d)")
_ORDERS, _GEOMETRY = {"bpfo", "bpfi"}, {"balls", "ball_mm", "pitch_mm"}
_MOST_BALLS = 200


class BearingOrders(NamedTuple):
    """Events per turn of the shaft, with the outer race at rest."""

    bpfo: float
    """Balls passing a point of the outer race."""
    bpfi: float
    """Balls passing a point of the inner race."""
    bsf: float
    """Turns of a ball. A pitted ball strikes twice in each, once on either race."""
    ftf: float
    """Turns of the cage."""

    def __str__(self) -> str:
        return " ".join(f"{name}={order:.4g}" for name, order in self._asdict().items())


def bearing_orders(balls: float, ball_to_pitch: float, contact_deg: float = 0) -> BearingOrders:
    """The orders of pure rolling. With ``r = ball_to_pitch cos(contact)``:

    FTF = (1 - r) / 2, BPFO = balls FTF, BPFI = balls (1 - FTF), BSF = (1 - r²) / (2 ball_to_pitch)
    """
    ratio = ball_to_pitch * math.cos(math.radians(contact_deg))
    cage = (1 - ratio) / 2
    return BearingOrders(
        balls * cage, balls * (1 - cage), (1 - ratio**2) / (2 * ball_to_pitch), cage
    )


@lru_cache(maxsize=64)
def parse_bearing(text: str) -> BearingOrders | None:
    """The orders that ``text`` gives, or None if it is empty.

    The text holds orders (``bsf`` and ``ftf`` may be left out), geometry, or a designation with
    any maker's name and suffix, such as ``SKF 6205-2RS``.
    """
    text = text.strip()
    if not text:
        return None
    pairs = _PAIR.findall(text)
    if not pairs:
        named = _DESIGNATION.findall(text.upper().replace("ER-", "ER"))
        if len(named) != 1 or named[0] not in DESIGNATIONS:
            raise UsageError(f"no bearing named {text!r}; {_FORMS}")
        balls, ball_mm, pitch_mm = DESIGNATIONS[named[0]]
        return bearing_orders(balls, ball_mm / pitch_mm)
    given = {name.lower(): float(number.replace(",", ".")) for name, number in pairs}
    if not _PAIR.sub("", text) and len(given) == len(pairs):
        if _ORDERS <= set(given) <= set(BearingOrders._fields):
            return _from_orders(text, given)
        if _GEOMETRY <= set(given) <= _GEOMETRY | {"contact_deg"}:
            return _from_geometry(text, **given)
    raise UsageError(f"the bearing {text!r} cannot be read; {_FORMS}")


def _from_orders(text: str, given: dict[str, float]) -> BearingOrders:
    bpfo, bpfi = given["bpfo"], given["bpfi"]
    if 1 < bpfo < bpfi < _MOST_BALLS - bpfo:
        orders = bearing_orders(bpfo + bpfi, (bpfi - bpfo) / (bpfi + bpfo))._replace(**given)
        if 0 < orders.ftf < 1 and orders.bsf > 0:
            return orders
    raise UsageError(
        f"the bearing {text!r} is impossible; give multiples of the shaft speed, not hertz, with "
        "bpfi above bpfo, bpfo above 1, and ftf between 0 and 1"
    )


def _from_geometry(
    text: str, *, balls: float, ball_mm: float, pitch_mm: float, contact_deg: float = 0
) -> BearingOrders:
    if balls % 1 or not (3 <= balls <= _MOST_BALLS and 0 < ball_mm < pitch_mm and contact_deg < 90):
        raise UsageError(
            f"the bearing {text!r} is impossible; give a whole number of balls from 3 to "
            f"{_MOST_BALLS}, ball_mm below pitch_mm, and contact_deg below 90"
        )
    return bearing_orders(balls, ball_mm / pitch_mm, contact_deg)

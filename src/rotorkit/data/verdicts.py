"""What a model says of one recording."""

from dataclasses import dataclass, field

from rotorkit.data.model import Document

UNKNOWN_LABEL = "unknown"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """One entry of ``content["verdicts"]``, and one line of ``predict``'s JSON.

    ``closest`` is the most probable label, and ``prediction`` the same, or ``unknown`` when
    ``novelty`` is above 1. A recording that cannot be judged has no ``closest``, but a ``reason``.
    ``label`` is the one that the recording came with. A new field needs a default, for older files.
    """

    source: str
    prediction: str = UNKNOWN_LABEL
    closest: str | None = None
    probability: float | None = None
    rpm: float | None = None
    label: str | None = None
    reason: str | None = None
    evidence: list[str] = field(default_factory=list)
    novelty: float | None = None
    velocity_rms_mm_s: float | None = None
    time: str | float | None = None


def verdicts_in(predictions: Document) -> list[Verdict]:
    return [Verdict(**entry) for entry in predictions.content["verdicts"]]

"""One result as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from rotorkit.data.results import Result
from rotorkit.report.grid import Grid, as_text

_SCORES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "strict_accuracy": "  unknown as an error",
    "unknown_share": "called unknown",
    "precision": "precision",
    "recall": "recall",
    "macro_f1": "macro F1",
    "roc_auc": "ROC area",
    "calibration_error": "calibration error",
    "uncalibrated_error": "  before calibration",
}


def _aligned(header: Sequence[str], *rows: Sequence[str]) -> str:
    """A table with its first column to the left and the others to the right."""
    return as_text(Grid(header, rows, "l" + "r" * (len(header) - 1))).strip("\n")


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{100 * value:.1f}"


def _cell(scores: Mapping[str, Any], key: str) -> str:
    interval = scores["interval"].get(key)
    spread = f"({_percent(interval[0])} to {_percent(interval[1])}) " if interval else ""
    return spread + _percent(scores.get(key)).rjust(5)


def scores_text(result: Result) -> str:
    """The scores, source-only beside adapted, and then the confusion matrix."""
    before = result["source_only"]
    columns = {"source-only": before, "adapted": result} if before else {"score": result}
    table = [["% (95% interval)", *columns]] + [
        [title, *(_cell(scores, key) for scores in columns.values())]
        for key, title in _SCORES.items()
        if key in result and (key != "strict_accuracy" or "unknown_share" in result)
    ]
    marks = f" [{', '.join(result['marks'])}]" if result["marks"] else ""
    errors = [
        f"{kind} severity is off by " + " or ".join(f"{v:.2f} {unit}" for unit, v in error.items())
        for kind, error in result["severity_error"].items()
    ]
    declined = []
    if count := result.get("recordings_left_out"):
        declined.append(f"{count} more could not be scored, being unusable or too short")
    if reason := result.get("source_kept"):
        declined.append(f"the source model was kept: {reason}")
    labels = result["labels"]
    shares = ["recall", *(["unknown"] if "unknown_share" in result else [])]
    confusion = [["true \\ closest", *(str(k + 1) for k in range(len(labels))), *shares]] + [
        [
            f"{k + 1:2} {label}",
            *map(str, counts),
            *(_percent(result["per_class"][label].get(s)) for s in shares),
        ]
        for k, (label, counts) in enumerate(zip(labels, result["confusion"], strict=True))
    ]
    return "\n".join(
        [
            f"{result['name']}  {result['task']}{marks}",
            f"{result['rows']} rows of {result['recordings']} recordings; "
            f"independence: {result['independence']}",
            *declined,
            "",
            _aligned(*table),
            *errors,
            "",
            _aligned(*confusion),
        ]
    )

"""The outcomes so far, kept on disk so that a search resumes after a kill.

A search is a function of its seed and its outcomes, so resuming is running it again with these
filled in. Each is filed under a hash of all that it depends on, and a stale one is never found.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from rotorkit.data.history import to_json
from rotorkit.errors import RotorkitError
from rotorkit.io.atomic import replacing
from rotorkit.search.interface import Outcome, Task

_FIELD = "rotorkit_search_outcomes"


class Checkpoint:
    """Outcomes by task. ``context`` names the data and the seed. No ``path``, no file."""

    def __init__(self, path: Path | None = None, context: str = "") -> None:
        self._path, self._context = path, context
        self._outcomes: dict[str, Outcome] = {}
        if path is None:
            return
        if not path.exists():
            self._save()  # a folder that cannot be written fails now, before any training
            path.unlink()
            return
        try:
            saved = json.loads(path.read_bytes())[_FIELD]
            self._outcomes = {key: Outcome(**fields) for key, fields in saved.items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise RotorkitError(
                f"{path}: is not a search checkpoint; move it away, or name another with "
                "`checkpoint=`"
            ) from error

    def get(self, task: Task) -> Outcome | None:
        return self._outcomes.get(self._key(task))

    def add(self, task: Task, outcome: Outcome) -> None:
        self._outcomes[self._key(task)] = outcome
        if outcome.fitness is not None:  # so that a run of failures is tried again
            self._save()

    def _key(self, task: Task) -> str:
        return hashlib.sha256(to_json([self._context, asdict(task)]).encode()).hexdigest()[:32]

    def _save(self) -> None:
        if self._path is not None:
            saved = {key: asdict(outcome) for key, outcome in self._outcomes.items()}
            with replacing(self._path) as part:
                part.write_text(to_json({_FIELD: saved}), encoding="utf-8")

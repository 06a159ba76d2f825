"""A machine's history on disk: an SQLite database that grows by one transaction a take.

HDF5 cannot be added to safely. SQLite's journal leaves a take wholly in the file or wholly out of
it, whenever the process is killed or the disk fills.
"""

import json
import os
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data.channels import Channel
from rotorkit.data.history import to_json
from rotorkit.data.machine_history import SPECTRUM_EDGES_HZ, Levels, Line, MachineHistory, Trend
from rotorkit.data.recordings import Recording, Recordings, RecordingStream
from rotorkit.errors import RotorkitError

HISTORY_VERSION = 1

_SIGNATURE = b"SQLite format 3\0"
_APPLICATION = int.from_bytes(b"ROTK")
_PATIENCE_S = 60  # for another process to finish its transaction
_BATCH = 1000  # rows read at a time, so that a slow reader never holds up the monitor
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {HISTORY_VERSION};
CREATE TABLE state (id INTEGER PRIMARY KEY, revision INTEGER, json TEXT);
CREATE TABLE layouts (id INTEGER PRIMARY KEY, json TEXT UNIQUE);
CREATE TABLE takes (
    number INTEGER PRIMARY KEY, key TEXT UNIQUE, file TEXT, line TEXT,
    layout INTEGER REFERENCES layouts, levels BLOB, spectra BLOB
);
CREATE INDEX files ON takes (file);
CREATE TABLE learnt (id INTEGER PRIMARY KEY, speed INTEGER, channels TEXT, meta TEXT, signal BLOB);
INSERT INTO state VALUES (1, 0, '{{}}');
COMMIT;
"""
_REMEDIES = {
    "SQLITE_FULL": "the disk is full; free some space and start again, and it goes on",
    "SQLITE_IOERR": "cannot be read or written; check the disk and its free space, and start again",
    "SQLITE_CANTOPEN": "cannot be opened; check that its folder exists, and the permissions",
    "SQLITE_READONLY": "cannot be written; check the permissions of the file and its folder",
    "SQLITE_BUSY": "is held by another program; close that, and start again",
    "SQLITE_NOTADB": "is not a history from `monitor`; choose another name for the history",
}


def is_history(path: str | os.PathLike[str]) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def _close(db: sqlite3.Connection) -> None:
    """Leave one plain file, which opens on a read-only disk too, unless another process has it."""
    with closing(db), suppress(sqlite3.Error):
        if db.execute("PRAGMA application_id").fetchone() == (_APPLICATION,):
            db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")


class HistoryFile:
    """The history at ``path``, made if need be. Without a path it lasts only while it is open."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.name = "the temporary history" if path is None else os.fspath(path)
        place = "" if path is None else Path(path).absolute()
        with self._explained():
            self._db = sqlite3.connect(
                place, _PATIENCE_S, isolation_level=None, check_same_thread=False
            )
            self.close = weakref.finalize(self, _close, self._db)
            if not self._one("SELECT count(*) FROM sqlite_master"):
                self._db.executescript(_SCHEMA)
            if self._one("PRAGMA application_id") != _APPLICATION:
                raise RotorkitError(f"{self.name}: {_REMEDIES['SQLITE_NOTADB']}")
            if (version := self._one("PRAGMA user_version")) > HISTORY_VERSION:
                raise RotorkitError(
                    f"{self.name}: has history version {version}, and this rotorkit reads up to "
                    f"{HISTORY_VERSION}; upgrade rotorkit"
                )
            self._revision, state = self._all("SELECT revision, json FROM state")[0]
            self.state: dict[str, Any] = json.loads(state)

    def open_for_takes(self) -> None:
        """Write through a log beside the file until it closes: one flush a take, and not four."""
        self._all("PRAGMA journal_mode = WAL")
        self._all("PRAGMA synchronous = FULL")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, LookupError, ValueError, TypeError) as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            remedy = _REMEDIES.get(code, f"is damaged ({error}); restore it, or start a new one")
            raise RotorkitError(f"{self.name}: {remedy}") from error

    def _all(self, query: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def _one(self, query: str, *values: Any) -> Any:
        return next((row[0] for row in self._all(query, *values)), None)

    def has_take(self, key: str) -> bool:
        return bool(self._one("SELECT 1 FROM takes WHERE key = ?", key))

    def has_file(self, file: str) -> bool:
        return bool(self._one("SELECT 1 FROM takes WHERE file = ?", file))

    def name_file(self, key: str, file: str) -> None:
        self._all("UPDATE takes SET file = ? WHERE key = ?", file, key)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. It ends by storing ``state``, so that the takes and the state agree."""
        self._all("BEGIN IMMEDIATE")
        try:
            if self._one("SELECT revision FROM state") != self._revision:
                raise RotorkitError(
                    f"{self.name}: another `monitor` has written to it; run one at a time, and "
                    "give each machine its own history"
                )
            yield
            state = json.dumps(self.state, default=vars)
            self._all("UPDATE state SET revision = revision + 1, json = ?", state)
            self._all("COMMIT")
            self._revision += 1
        finally:
            if self._db.in_transaction:
                self._all("ROLLBACK")

    def add_take(self, key: str | None, file: str | None, line: Line, levels: Levels) -> None:
        layout = json.dumps([levels.trends, list(levels.spectra)])
        self._all("INSERT OR IGNORE INTO layouts (json) VALUES (?)", layout)
        with np.errstate(divide="ignore"):
            spectra = np.log10(list(levels.spectra.values())).astype("<f2")
        self._all(
            "INSERT INTO takes VALUES (?, ?, ?, ?, (SELECT id FROM layouts WHERE json = ?), ?, ?)",
            *(line.take, key, file, to_json(vars(line)), layout),
            *(levels.values.astype("<f4").tobytes(), spectra.tobytes()),
        )

    def add_learnt(self, speed: int, take: Recordings) -> None:
        """Keep a baseline's take whole, so that later versions can measure it in their own way."""
        channels = to_json([asdict(channel) for channel in take.channels])
        meta = json.dumps(take.meta.row(0))  # with its NaNs
        signal = take.signal(0).astype("<f4").tobytes()
        self._all("INSERT INTO learnt VALUES (NULL, ?, ?, ?, ?)", speed, channels, meta, signal)

    def learnt(self, speed: int) -> Iterator[Recordings]:
        for (row,) in self._all("SELECT id FROM learnt WHERE speed = ? ORDER BY id", speed):
            with self._explained():
                query = "SELECT channels, meta, signal FROM learnt WHERE id = ?"
                ((listed, meta, data),) = self._all(query, row)
                channels = tuple(Channel(**channel) for channel in json.loads(listed))
                signal = np.frombuffer(data, "<f4").reshape(len(channels), -1)
                items = [Recording(signal, json.loads(meta))]
            yield RecordingStream(channels=channels, items=items).collect()

    def _takes(self, columns: str, after: int, last: int) -> Iterator[Sequence[Any]]:
        query = f"SELECT {columns} FROM takes WHERE number > ? AND number <= ? ORDER BY number"
        for start in range(after, last, _BATCH):
            yield from self._all(query, start, min(start + _BATCH, last))

    def contents(self) -> MachineHistory:
        """The history as it stands now. Takes that are added later are not in it."""

        @lru_cache(maxsize=64)
        def layout(number: int) -> list[tuple[Trend, ...]]:
            lists = json.loads(self._one("SELECT json FROM layouts WHERE id = ?", number))
            return [tuple(Trend(*each) for each in listed) for listed in lists]

        def lines(after: int = 0) -> Iterator[Line]:
            with self._explained():
                for (text,) in self._takes("line", after, takes):
                    yield Line(**json.loads(text))

        def levels(after: int = 0) -> Iterator[Levels]:
            with self._explained():
                for number, values, logs in self._takes("layout, levels, spectra", after, takes):
                    trends, channels = layout(number)
                    spectra = 10 ** np.frombuffer(logs, "<f2").astype(np.float32)
                    spectra = spectra.reshape(len(channels), len(SPECTRUM_EDGES_HZ) - 1)
                    each = zip(channels, spectra, strict=True)
                    yield Levels(trends, np.frombuffer(values, "<f4").reshape(-1, 4), dict(each))

        takes = self.state.get("takes", 0)
        return MachineHistory(
            name=self.state.get("name", ""),
            takes=takes,
            baselines=tuple(self.state.get("baselines", ())),
            simulated=self.state.get("simulated", False),
            lines=lines,
            levels=levels,
            history=tuple(self.state.get("history", ())),
            path=self.name,
            closer=self.close,
        )

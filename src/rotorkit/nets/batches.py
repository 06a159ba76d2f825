"""Endless random batches from arrays of any size, with chosen shares for the classes."""

from collections.abc import Iterator

import numpy as np

from rotorkit.data.rows import Rows, most_in_memory


def balancing_weights(classes: np.ndarray) -> np.ndarray:
    """Row weights under which every class that occurs has the same share."""
    return 1 / np.bincount(classes)[classes]


def draw_rows(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` shuffled row numbers, each as often as its weight asks, to within one.

    This is systematic resampling: with equal weights, one draw per row is a plain shuffle.
    """
    edges = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) * (edges[-1] / count)
    return rng.permutation(np.searchsorted(edges[:-1], marks, side="right"))


def draw_batches(
    x: Rows, weights: np.ndarray, size: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield ``(x[rows], rows)`` for ever, ``size`` rows at a time, drawn by ``weights``.

    The rows of the next batches are read together, in file order, as many as memory may hold.
    """
    per_pass = -(-len(x) // size)
    per_read = max(1, most_in_memory(x) // size)
    while True:
        order = draw_rows(weights, per_pass * size, rng).reshape(per_pass, size)
        if isinstance(x, np.ndarray):
            yield from ((x[rows], rows) for rows in order)
            continue
        for start in range(0, per_pass, per_read):
            ahead = order[start : start + per_read]
            wanted = np.unique(ahead)
            buffer = x[wanted]
            yield from ((buffer[np.searchsorted(wanted, rows)], rows) for rows in ahead)
            del buffer  # or two would be in memory while the next is read

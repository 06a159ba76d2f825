"""Figures. Each function takes containers and a ``View``, and returns a matplotlib figure."""

from matplotlib.figure import Figure as Figure

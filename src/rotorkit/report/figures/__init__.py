"""Figures. Each function takes containers and ``PlotOptions``, and returns a matplotlib figure."""

from matplotlib.figure import Figure as Figure

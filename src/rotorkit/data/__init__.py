"""Frozen containers, with their lineage and recipe."""

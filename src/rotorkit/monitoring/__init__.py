"""Watching one machine over time: its baseline, limits and alarm, and where its takes come from."""

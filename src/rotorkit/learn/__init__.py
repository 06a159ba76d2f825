"""Classifiers, shallow alignment and metrics, without torch."""

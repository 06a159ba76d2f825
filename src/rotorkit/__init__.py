"""Diagnose rotating machines from vibration, across shaft speeds."""

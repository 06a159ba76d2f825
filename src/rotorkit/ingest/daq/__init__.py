"""Acquisition: NI devices, the simulated rig, and a spool that keeps what they deliver."""

"""Rotor models, fault forces and their integrator."""

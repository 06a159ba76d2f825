"""A Jeffcott rotor with faults, integrated by Newmark and seen through sensors.

Planar vectors are complex numbers x + iy, with x horizontal, y up, and rotation from x to y.
A quantity that differs by axis, such as stiffness, is packed the same way.
"""

"""Adaptive batch normalisation (AdaBN): measure every batch norm again, on the target.

No weight is trained, so this is the control for the methods that add a loss to it.
"""

from functools import partial

from rotorkit.nets.adaptation import adapt_network

adapt = partial(adapt_network, make_alignment=None, tied=False)

"""``allow_code``: let stored models use the user's own code."""

from rotorkit.learn import own_code


def allow_code(*code: object) -> None:
    """Let models that were trained with this code run it, until the process ends.

    Each is what ``pretrain`` was given as ``model``: a class, a function or an instance, or
    ``MODULE:NAME`` or ``FILE.py:NAME``, which is imported now. Nothing else is ever imported for
    a file. Code that this process has trained with is allowed already.
    """
    for one in code:
        own_code.allow(one)

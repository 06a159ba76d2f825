"""``python -m rotorkit`` is the ``rotorkit`` command."""

from rotorkit.cli.main import main

if __name__ == "__main__":
    main()

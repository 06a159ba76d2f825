"""Reading a run-up: its evidence, its comparison with health, and the rules."""

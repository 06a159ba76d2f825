"""A genetic search on Optuna, over any space whose candidates are described by JSON."""

"""A genetic search on Optuna, for any problem whose candidates are described by JSON."""

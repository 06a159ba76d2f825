"""The default model: bearing evidence first, then the nearest prototype, within set limits."""

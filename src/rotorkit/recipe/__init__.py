"""The steps that make a model's input from recordings, and the one way to bring rows to a model."""

"""The default model: nearest prototype under a metric that allows for changes of speed."""

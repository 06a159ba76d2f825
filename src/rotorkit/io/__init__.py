"""The HDF5 store, and exporters."""

"""The HDF5 store, readers of other formats, and data acquisition."""

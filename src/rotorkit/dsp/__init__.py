"""Signal processing: arrays in, arrays out, time on the last axis."""

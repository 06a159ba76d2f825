"""From files, arrays and the DAQ to recordings."""

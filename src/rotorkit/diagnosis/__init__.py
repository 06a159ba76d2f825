"""What a recording shows of its machine, and which faults that points to."""

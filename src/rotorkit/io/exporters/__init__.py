"""Writers of other programs' formats, one module each. All write a block at a time."""

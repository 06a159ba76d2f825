"""The command line: shared options, one error handler, one thin module per command."""

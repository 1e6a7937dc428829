"""The functions behind the public API. The command line is a thin layer on these."""

"""The command line, usagectl."""

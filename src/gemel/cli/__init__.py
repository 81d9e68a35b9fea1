"""The command line: one thin file a command, which parses, calls and prints.

A command imports the library inside its function, so that `--help` starts at once.
"""

from gemel.cli.app import main

__all__ = ["main"]

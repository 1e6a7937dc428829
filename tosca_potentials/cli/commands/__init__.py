"""One module for each command. Its function `run` is declared with `declaring.command`, and listed in `main.COMMANDS`."""

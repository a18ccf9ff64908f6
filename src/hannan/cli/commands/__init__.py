"""A module for each command, with `add_options(command)` and `run(options)`."""

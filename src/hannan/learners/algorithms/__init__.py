"""The built-in learners, a file for each family."""

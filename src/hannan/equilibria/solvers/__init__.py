"""A solver for each problem. Each yields candidates, which `solve` checks."""

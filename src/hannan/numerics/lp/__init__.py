"""Linear programs and matrix games on bare arrays, for every verb that needs them."""

"""Games whose actions are points in intervals or boxes."""

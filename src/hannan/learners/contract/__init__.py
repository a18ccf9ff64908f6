"""What every learner keeps to: its program and state, its tuning and bounds, and banks of it."""

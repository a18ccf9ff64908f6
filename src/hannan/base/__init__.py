"""What every package needs: errors, checks of input, limits, files, reports and specs."""

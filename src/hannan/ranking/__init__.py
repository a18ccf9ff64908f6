"""Ranking agents by how they fare against each other."""

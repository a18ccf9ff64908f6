"""The solver of trees and private-value auctions."""

from hannan.equilibria.solvers.trees.methods import fallback, search

__all__ = ["fallback", "search"]

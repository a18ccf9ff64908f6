"""Games whose players choose at information sets: trees, and auctions with private values."""

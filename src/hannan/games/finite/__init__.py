"""Games with finitely many actions: tables, and structured games that need no table."""
